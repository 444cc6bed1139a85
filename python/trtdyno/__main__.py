"""The `trtdyno` program, with the driver that reaches TensorRT through its Python bindings."""

import os
import sys
from pathlib import Path
from types import ModuleType

from . import _native
from ._tensorrt import Log


def _open_driver(module_name: str, log: Log) -> object:
    from ._tensorrt.driver import open_driver

    return open_driver(module_name, log)


def run(native: ModuleType, arguments: list[str]) -> int:
    """Calls the C++ `main` of `native`. TensorRT is imported only if a command asks for it."""
    # `python -m` puts the current folder on the path; no library or module is taken from there.
    sys.path[:] = [folder for folder in sys.path if folder not in ("", str(Path.cwd()))]
    folders = [os.fsencode(Path(folder).absolute()) for folder in sys.path]
    return int(native.main([os.fsencode(word) for word in arguments], folders, _open_driver))


def main() -> int:
    return run(_native, sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())
