"""Tells the C++ side of this Python: its import path, and its way to TensorRT's bindings."""

import os
import sys
from pathlib import Path
from types import ModuleType

from ._tensorrt import Log

# A child gets this process's path, which a launcher may have extended.
RUN_MODULE = (
    "import runpy, sys; sys.path[:] = {!a};"
    "runpy.run_module(sys.argv.pop(1), run_name='__main__', alter_sys=True)"
)


def _open_driver(module_name: str, log: Log) -> object:
    from ._tensorrt.driver import open_driver

    return open_driver(module_name, log)


def import_path() -> list[str]:
    """`python -m` puts the current folder on the path; no library is taken from there."""
    package = str(Path(__file__).absolute().parents[1])
    folders = [str(Path(folder).absolute()) for folder in sys.path]
    return [folder for folder in folders if folder == package or folder != str(Path.cwd())]


def set_up(native: ModuleType) -> None:
    """TensorRT is imported only once something asks for it."""
    runner = [sys.executable, "-c", RUN_MODULE.format(import_path())]
    native.set_up([*map(os.fsencode, import_path())], [*map(os.fsencode, runner)], _open_driver)
