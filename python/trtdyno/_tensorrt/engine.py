"""A deserialised engine."""

from typing import Any

from . import Record, compat
from .context import Context


class LoadedEngine:
    def __init__(self, trt: Any, engine: Any, runtimes: list[Any], logger: Any) -> None:
        self._trt = trt
        self._engine = engine
        self._runtimes = runtimes
        self._logger = logger

    def __del__(self) -> None:
        # An engine must go before its runtime, and a lean runtime before the one that loaded it.
        self._engine = None
        while self._runtimes:
            self._runtimes.pop()

    def _ranges(self, name: str, shape_tensor: bool) -> list[Record]:
        engine = self._engine
        ranges = []
        for profile in range(engine.num_optimization_profiles):
            if shape_tensor:
                corners = compat.shape_values(engine, name, profile)
            else:
                corners = [list(dims) for dims in engine.get_tensor_profile_shape(name, profile)]
            if corners is None:
                return []
            ranges.append(dict(zip(("min", "opt", "max"), corners, strict=True)))
        return ranges

    def _describe_tensor(self, name: str, profile: int) -> Record:
        engine = self._engine
        shape = list(engine.get_tensor_shape(name))
        is_input = engine.get_tensor_mode(name) == self._trt.TensorIOMode.INPUT
        shape_tensor = engine.is_shape_inference_io(name)
        vector_axis = compat.for_profile(engine.get_tensor_vectorized_dim, name, profile)
        lanes = 1
        if vector_axis >= 0:
            lanes = compat.for_profile(engine.get_tensor_components_per_element, name, profile)
        ranged = is_input and (shape_tensor or -1 in shape)
        return {
            "name": name,
            "dtype": engine.get_tensor_dtype(name).name,
            "shape": shape,
            "input": is_input,
            "on_host": engine.get_tensor_location(name) == self._trt.TensorLocation.HOST,
            "shape_tensor": shape_tensor,
            "format": compat.for_profile(engine.get_tensor_format, name, profile).name,
            "vector_axis": vector_axis,
            "lanes": lanes,
            "ranges": self._ranges(name, shape_tensor) if ranged else [],
        }

    def describe(self, profile: int) -> Record:
        engine = self._engine
        names = [engine.get_tensor_name(index) for index in range(engine.num_io_tensors)]
        return {
            "tensors": [self._describe_tensor(name, profile) for name in names],
            "profiles": engine.num_optimization_profiles,
            "activation_bytes": compat.activation_bytes(engine),
            "refittable": engine.refittable,
        }

    def layer_json(self) -> str:
        inspector = self._engine.create_engine_inspector()
        return str(inspector.get_engine_information(self._trt.LayerInformationFormat.JSON))

    def serialize(self) -> object:
        return self._engine.serialize()

    def refittable_weights(self) -> Record:
        refitter = self._trt.Refitter(self._engine, self._logger)
        return {"all": refitter.get_all_weights(), "missing": refitter.get_missing_weights()}

    def refit(self, model: memoryview, path: str) -> list[str]:
        refitter = self._trt.Refitter(self._engine, self._logger)
        parser = self._trt.OnnxParserRefitter(refitter, self._logger)
        if not parser.refit_from_bytes(model, path):
            return compat.errors_of(parser)
        return [] if refitter.refit_cuda_engine() else ["the engine did not take the weights"]

    def streamable_weights(self) -> Record:
        size = self._engine.streamable_weights_size
        budget = self._engine.get_weight_streaming_automatic_budget() if size > 0 else 0
        return {"bytes": size, "automatic_budget": budget}

    def set_weight_budget(self, size: int) -> bool:
        self._engine.weight_streaming_budget_v2 = size
        return bool(self._engine.weight_streaming_budget_v2 == size)

    def create_context(self) -> Context:
        return Context(self._trt, self._engine)
