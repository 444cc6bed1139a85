"""Implementations of TensorRT's callback interfaces, whose base classes come from the bindings."""

from collections.abc import Callable
from typing import Any

from . import Log, Record


def _implement(base: type, **methods: Callable[..., object]) -> Any:
    def without_self(method: Callable[..., object]) -> Callable[..., object]:
        return lambda _, *arguments: method(*arguments)

    return type(base.__name__, (base,), {name: without_self(m) for name, m in methods.items()})()


def logger(trt: Any, log: Log) -> Any:
    # TensorRT has two levels of error where trtdyno has one.
    return _implement(trt.ILogger, log=lambda level, line: log(max(int(level) - 1, 0), line))


def progress_monitor(trt: Any, on_step: Callable[[str, int, int], bool]) -> Any:
    steps: dict[str, int] = {}
    return _implement(
        trt.IProgressMonitor,
        phase_start=lambda phase, _parent, count: steps.update({phase: count}),
        step_complete=lambda phase, step: on_step(phase, step, steps.get(phase, 0)),
        phase_finish=lambda _phase: None,
    )


def output_allocator(trt: Any, hooks: Record) -> Any:
    def allocate(name: str, _memory: int, size: int, *_: int) -> int:
        return int(hooks["allocate"](name, size))

    return _implement(
        trt.IOutputAllocator,
        reallocate_output=allocate,
        reallocate_output_async=allocate,
        notify_shape=lambda name, shape: hooks["on_shape"](name, list(shape)),
    )


def profiler(trt: Any, hooks: Record) -> Any:
    return _implement(trt.IProfiler, report_layer_time=hooks["on_layer"])


def debug_listener(trt: Any, hooks: Record) -> Any:
    def process(
        address: int, location: Any, dtype: Any, shape: Any, name: str, stream: int
    ) -> bool:
        on_host = location == trt.TensorLocation.HOST
        hooks["on_debug"](name, dtype.name, list(shape), address, on_host, stream)
        return True

    return _implement(trt.IDebugListener, process_debug_tensor=process)
