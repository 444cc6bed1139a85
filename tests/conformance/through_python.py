"""The conformance suite on the Python driver: through_python.py BUILD/python [GTEST FLAG...]"""

import sys
from importlib import import_module

sys.path.insert(0, sys.argv[1])
sys.exit(import_module("trtdyno.__main__").run(import_module("_conformance"), sys.argv[2:]))
