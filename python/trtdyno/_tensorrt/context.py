"""An execution context."""

from typing import Any

from . import Record, callbacks, compat


class Context:
    def __init__(self, trt: Any, engine: Any) -> None:
        self._trt = trt
        self._engine = engine
        self._context: Any = None
        self._allocator: Any = None
        # A context does not keep all of its callbacks alive.
        self._callbacks: list[Any] = []
        self._config = engine.create_runtime_config() if compat.has_runtime_cache(trt) else None
        self._cache: Any = None if self._config is None else self._config.create_runtime_cache()

    def __del__(self) -> None:
        # TensorRT wants each object to go before those that it uses.
        self._context = self._cache = self._config = None

    def use_runtime_cache(self, content: memoryview) -> bool:
        return bool(self._cache.deserialize(content))

    def share_runtime_cache(self, given: object) -> object:
        if given is not None:
            self._cache = given
        return self._cache

    def merge_runtime_cache(self, other: memoryview) -> object:
        if self._config is None:
            return None
        if not other:
            return self._cache.serialize()
        merged = self._config.create_runtime_cache()
        if not merged.deserialize(other):
            return None
        return merged.serialize() if merged.deserialize(self._cache.serialize()) else None

    def _create(self) -> Any:
        if self._config is None:
            return self._engine.create_execution_context()
        self._config.set_runtime_cache(self._cache)
        # By default a slow kernel runs while the one for the shape compiles, which would be timed.
        eager = self._trt.DynamicShapesKernelSpecializationStrategy.EAGER
        self._config.dynamic_shapes_kernel_specialization_strategy = eager
        return self._engine.create_execution_context(self._config)

    def start(self, profile: int, stream: int, hooks: Record) -> bool:
        context = self._context = self._create()
        if context is None:
            return False
        context.nvtx_verbosity = self._trt.ProfilingVerbosity.NONE
        self._allocator = callbacks.output_allocator(self._trt, hooks)
        if "on_layer" in hooks:
            self._callbacks.append(callbacks.profiler(self._trt, hooks))
            context.profiler = self._callbacks[-1]
        if "on_debug" in hooks:
            self._callbacks.append(callbacks.debug_listener(self._trt, hooks))
            context.set_debug_listener(self._callbacks[-1])
        compat.set_debug_state(context, "on_debug" in hooks)
        if context.active_optimization_profile == profile:
            return True
        return context.set_optimization_profile_async(profile, stream) is not False

    def set_persistent_cache(self, size: int) -> bool:
        self._context.persistent_cache_limit = size
        return True

    def set_shape(self, name: str, shape: list[int]) -> bool:
        return bool(self._context.set_input_shape(name, shape))

    def bind(self, name: str, address: int) -> bool:
        if address == 0 and not self._context.set_output_allocator(name, self._allocator):
            return False
        return bool(self._context.set_tensor_address(name, address))

    def shape(self, name: str) -> list[int] | None:
        return compat.extents(self._context.get_tensor_shape(name))

    def strides(self, name: str) -> list[int]:
        return list(self._context.get_tensor_strides(name))

    def capturable(self, stream: int) -> bool:
        return compat.may_capture(self._context, stream)

    def restart_for_own_graphs(self) -> bool:
        if self._config is None or not hasattr(self._trt, "CudaGraphStrategy"):
            return False
        self._context = None
        self._config.cuda_graph_strategy = self._trt.CudaGraphStrategy.WHOLE_GRAPH_CAPTURE
        return True

    def enqueue(self, stream: int) -> bool:
        return bool(self._context.execute_async_v3(stream))
