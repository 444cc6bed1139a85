"""Builds ONNX models and TensorRT engines, and says how fast and how accurate they are.

Keyword options are the command line's, with underscores: `bench(model, batch=8, precision="fp16")`.
Notes and warnings go to the logger "trtdyno".
"""

import atexit

from . import _native, _setup, modelopt
from ._benchmarker import Benchmarker
from ._commands import explain, export, report
from ._errors import BackendError, CheckFailed, Error, InputError
from ._inferencer import Inferencer
from ._native import Model
from ._operations import bench, build, check, compare, convert, evaluate, tune
from ._results import Record, Report, Result
from ._user_code import Geometry, Sample

__version__ = _native.version
__all__ = [
    "BackendError",
    "Benchmarker",
    "CheckFailed",
    "Error",
    "Geometry",
    "Inferencer",
    "InputError",
    "Model",
    "Record",
    "Report",
    "Result",
    "Sample",
    "bench",
    "build",
    "check",
    "compare",
    "convert",
    "evaluate",
    "explain",
    "export",
    "modelopt",
    "report",
    "tune",
]

_setup.set_up(_native)
atexit.register(_native.end_other_threads_calls)
