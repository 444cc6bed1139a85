"""The conformance suite on the Python driver: through_python.py BUILD/python [GTEST FLAG...]"""

import os
import sys
from importlib import import_module

sys.path.insert(0, sys.argv[1])
suite = import_module("_conformance")
import_module("trtdyno._setup").set_up(suite)
sys.exit(suite.main([os.fsencode(word) for word in sys.argv[2:]]))
