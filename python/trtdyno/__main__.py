"""The `trtdyno` program, with the driver that reaches TensorRT through its Python bindings."""

import os
import sys

from . import _native
from ._setup import import_path


def main() -> int:
    sys.path[:] = import_path()
    return _native.main([os.fsencode(word) for word in sys.argv])


if __name__ == "__main__":
    sys.exit(main())
