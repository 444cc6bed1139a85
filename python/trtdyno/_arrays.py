"""Arrays and batches. NumPy is imported only when one is met."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ._errors import InputError

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from ._native import Array

LABELS = ("labels", "label", "targets")


def as_numpy(value: Any) -> NDArray[Any]:
    import numpy as np

    array = np.asarray(value.detach().cpu() if hasattr(value, "detach") else value, order="C")
    return array.astype(array.dtype.newbyteorder("="), copy=False)


def pack(value: Any) -> Array:
    array = as_numpy(value)
    if array.dtype.hasobject:
        raise InputError("an array holds Python objects; give numbers")
    return array.dtype.name, list(array.shape), array.reshape(-1).view("u1")


def pack_all(arrays: Mapping[str, Any]) -> dict[str, Array]:
    return {name: pack(value) for name, value in arrays.items()}


def unpack_all(arrays: Mapping[str, Array]) -> dict[str, NDArray[Any]]:
    import numpy as np

    return {
        name: np.frombuffer(buffer, dtype).reshape(shape)
        for name, (dtype, shape, buffer) in arrays.items()
    }


def split_batch(batch: Any) -> tuple[dict[str, Any], Any]:
    """Takes `inputs` or `(inputs, labels)`, where `inputs` is an array, which gets an empty name,
    or arrays by name, perhaps with the labels among them. The labels are None if there are none."""
    labels = None
    if isinstance(batch, tuple | list):
        if len(batch) not in (1, 2):
            raise InputError("a batch is (inputs, labels); give several inputs as a dict")
        batch, labels = batch[0], batch[1] if len(batch) == 2 else None
    inputs = dict(batch) if isinstance(batch, Mapping) else {"": batch}
    for name in LABELS:
        labels = inputs.pop(name, labels)
    return inputs, labels
