"""trtdyno as the benchmark of ModelOpt's Q/DQ autotuner."""

from __future__ import annotations

import logging
import math
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from . import _native
from ._benchmarker import Benchmarker
from ._errors import Error, InputError
from ._options import ModelLike, as_model

__all__ = ["Benchmark"]


class Benchmark:
    """Has the interface of ModelOpt's benchmarks. `options` are those of `trtdyno.Benchmarker`.

    With no `timing_runs`, each trial runs until its median is known, for at most 2 s.
    """

    def __init__(
        self,
        timing_cache_file: str | None = None,
        warmup_runs: int | None = None,
        timing_runs: int | None = None,
        plugin_libraries: Sequence[str] | None = None,
        **options: Any,
    ) -> None:
        own: dict[str, Any] = {
            "timing_cache": timing_cache_file,
            "warmup": warmup_runs,
            "iterations": timing_runs,
            "max_time": None if timing_runs or "duration" in options else "2s",
            "plugin": plugin_libraries and list(plugin_libraries),
            "cache": False,
            "generated_inputs": True,
        }
        self._benchmarker = Benchmarker(**(own | options))
        self._ranges: dict[str, tuple[list[int], ...]] = {}
        self._backend: _native.Capabilities | None = None

    def set_shapes(
        self, input_name: str, min_shape: list[int], opt_shape: list[int], max_shape: list[int]
    ) -> None:
        """The range to build for. It is timed at `opt_shape`; other free dimensions are 1."""
        shapes = (list(min_shape), list(opt_shape), list(max_shape))
        if len(set(map(len, shapes))) > 1 or any(
            not least <= best <= most for least, best, most in zip(*shapes, strict=True)
        ):
            raise InputError(f"{input_name}: expected min <= opt <= max, got {shapes}")
        self._ranges[input_name] = shapes

    def run(
        self,
        path_or_bytes: ModelLike,
        log_file: str | None = None,
        flush_timing_cache: bool = False,
    ) -> float:
        """The median in milliseconds, or infinity. The timing cache is saved after every build."""
        if log_file:
            Path(log_file).parent.mkdir(parents=True, exist_ok=True)
        try:
            return self._measure(as_model(path_or_bytes), log_file)
        except Error as error:
            logging.getLogger("trtdyno").warning("the trial failed: %s", error)
            return math.inf

    __call__ = run

    def install(self) -> None:
        """Makes ModelOpt's autotuner use this object, unless it is told to use trtexec."""
        workflows: Any = import_module("modelopt.onnx.quantization.autotune.workflows")
        workflows._benchmark_instance = self
        # Its command line and quantize() make their own, by this name.
        workflows.TensorRTPyBenchmark = lambda *_, **__: self

    def _measure(self, model: _native.Model, log_file: str | None) -> float:
        shapes = {
            name: [1 if extent < 0 else extent for extent in shape]
            for name, shape in _native.input_shapes(model).items()
            if -1 in shape
        } | {name: ends[1] for name, ends in self._ranges.items()}
        self._backend = self._backend or self._benchmarker._capabilities(model)
        # TensorRT 8 has no strong typing, and ONNX Runtime has no profiles either.
        for_tensorrt = {"profile": self._ranges, "strongly_typed": self._backend.has_strong_typing}
        options = {k: v for k, v in for_tensorrt.items() if v and self._backend.builds_plans}
        result = self._benchmarker.bench(model, log_file, shape=shapes, **options)
        if result.latency_ms is None:
            raise InputError(result.error or "it has no timings")
        return float(result.latency_ms.median)
