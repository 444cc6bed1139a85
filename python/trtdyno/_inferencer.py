"""Running a model for its outputs."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from . import _arrays, _native
from ._locks import ProcessLock
from ._options import Call, ModelLike, only_name
from ._results import Record

DLPACK_CUDA = 2


def _is_on_gpu(value: Any) -> bool:
    return hasattr(value, "__dlpack_device__") and value.__dlpack_device__()[0] == DLPACK_CUDA


def _describe(ports: list[tuple[str, str, list[int]]]) -> list[Record]:
    return [Record(dict(zip(("name", "dtype", "shape"), port, strict=True))) for port in ports]


class Inferencer:
    """Loads an engine, or builds an ONNX model for the `shape`, `batch` or `profile` given."""

    inputs: list[Record]
    """Each with its name, dtype and shape, where -1 is free."""
    outputs: list[Record]

    def __init__(self, model: ModelLike, **options: Any) -> None:
        with Call("run") as call:
            self._native = _native.Inferencer(*call.task_with_callbacks(model, options))
        self.inputs = _describe(self._native.inputs())
        self.outputs = _describe(self._native.outputs())
        self._lock = ProcessLock()

    def run(self, inputs: Any) -> dict[str, Any]:
        """Takes arrays by name, or a model's only one. Gives NumPy arrays by name.

        CUDA tensors are used where they lie. The outputs then stay on the GPU, for
        `torch.from_dlpack` or `cupy.from_dlpack`.
        """
        if not isinstance(inputs, Mapping):
            inputs = {only_name([port.name for port in self.inputs]): inputs}
        arrays = {name: value for name, value in inputs.items() if not _is_on_gpu(value)}
        with self._lock:
            capsules = {
                name: value.__dlpack__(stream=self._native.stream())
                for name, value in inputs.items()
                if name not in arrays
            }
            outputs = self._native.run(_arrays.pack_all(arrays), capsules)
        return outputs if capsules else _arrays.unpack_all(outputs)
