"""One TensorRT library, through its bindings."""

import ctypes
import importlib.util
import re
import sys
import warnings
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import Any

from . import Log, Record, callbacks, compat
from .builder import Builder
from .engine import LoadedEngine


class Driver:
    def __init__(self, trt: Any, log: Log) -> None:
        self._trt = trt
        self._log = log
        self._errors = 0
        self._logger = callbacks.logger(trt, self._count_and_log)

    def _count_and_log(self, level: int, line: str) -> None:
        self._errors += level == 0
        self._log(level, line)

    def starts(self) -> bool:
        before = self._errors
        try:
            runtime = self._trt.Runtime(self._logger)
        except TypeError:  # How pybind11 reports that TensorRT returned null.
            return False
        if self._errors > before:
            # It wraps no object, so not even the interpreter's exit may delete it.
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(runtime))
        return self._errors == before

    def version(self) -> list[int]:
        return [int(part) for part in re.findall(r"\d+", self._trt.__version__)[:3]]

    def library_path(self) -> str:
        rtx = self._trt.__name__.endswith("rtx")
        stem = "libtensorrt_rtx" if rtx else "libnvinfer"
        found = re.search(
            rf" (/.*/{stem}\.so.*)", Path("/proc/self/maps").read_text(errors="replace")
        )
        return found[1] if found else str(self._trt.__file__)

    def offer(self) -> Record:
        return compat.offer(self._trt)

    def dla_cores(self) -> int:
        return int(self._trt.Runtime(self._logger).num_DLA_cores)

    def load_stock_plugins(self) -> None:
        self._trt.init_libnvinfer_plugins(self._logger, "")

    def load_dynamic_plugin(self, path: str) -> bool:
        return self._trt.get_plugin_registry().load_library(path) is not None

    def has_plugin(self, name: str) -> bool:
        return compat.find_plugin(self._trt.get_plugin_registry(), name) is not None

    def create_builder(self, flags: list[str]) -> Builder | None:
        try:
            builder = self._trt.Builder(self._logger)
        except TypeError:  # How pybind11 reports that TensorRT returned null.
            return None
        return Builder(self._trt, builder, flags, self._logger)

    def load(self, plan: memoryview, settings: Record) -> LoadedEngine | None:
        runtimes = [self._trt.Runtime(self._logger)]
        if settings["lean_runtime"]:
            runtimes.append(runtimes[0].load_runtime(settings["lean_runtime"]))
        runtime = runtimes[-1]
        if runtime is None:
            raise RuntimeError("the lean runtime did not start; --log FILE keeps the reason")
        if settings["dla_core"] is not None:
            runtime.DLA_core = settings["dla_core"]
        if settings["allow_host_code"] and hasattr(runtime, "engine_host_code_allowed"):
            runtime.engine_host_code_allowed = True
        engine = runtime.deserialize_cuda_engine(plan)
        return None if engine is None else LoadedEngine(self._trt, engine, runtimes, self._logger)


def _find(name: str) -> ModuleSpec | None:
    """JetPack's bindings are the system Python's, out of a virtual environment's sight."""
    system = Path(sys.base_prefix, "lib", "python{}.{}".format(*sys.version_info), "dist-packages")
    specs = (importlib.util.find_spec(name), PathFinder.find_spec(name, [str(system)]))
    # A bare folder of that name is no installation.
    return next((spec for spec in specs if spec is not None and spec.origin is not None), None)


def open_driver(module_name: str, log: Log) -> Driver | None:
    """None if the bindings are not installed."""
    spec = _find(module_name)
    if spec is None or spec.loader is None:
        return None
    # Weak typing and other things that users ask for are deprecated in the bindings.
    warnings.filterwarnings("ignore", category=DeprecationWarning, module=__package__ or "")
    if module_name not in sys.modules:
        module = sys.modules[module_name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except BaseException:
            del sys.modules[module_name]
            raise
    return Driver(sys.modules[module_name], log)
