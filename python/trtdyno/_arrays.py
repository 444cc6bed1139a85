"""Arrays and batches. NumPy is imported only when one is met."""

from __future__ import annotations

import shutil
import tempfile
import zipfile
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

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


def spool(batches: Iterable[Any], path: Path, most: int, *, labelled: bool = False) -> None:
    """Writes the first `most` samples to a .npz file, holding one batch at a time."""
    import numpy as np

    with ExitStack() as stack:
        files: dict[str, IO[bytes]] = {}
        forms: dict[str, tuple[str, tuple[int, ...]]] = {}
        count = 0
        for batch in batches:
            arrays = _arrays_in(batch, labelled)
            form = {name: (array.dtype.str, array.shape[1:]) for name, array in arrays.items()}
            if count and form != forms:
                raise InputError("the batches differ in their types or shapes; pad them alike")
            forms = form
            for name, array in arrays.items():
                if name not in files:
                    files[name] = stack.enter_context(tempfile.TemporaryFile(dir=path.parent))
                files[name].write(array[: most - count].tobytes())
            count = min(most, count + len(next(iter(arrays.values()))))
            if count == most:
                break
        if count == 0:
            raise InputError("the data have no batches")
        archive = stack.enter_context(zipfile.ZipFile(path, "w"))
        for name, (dtype, shape) in forms.items():
            with archive.open(f"{name or 'inputs'}.npy", "w", force_zip64=True) as member:
                header = {"descr": dtype, "fortran_order": False, "shape": (count, *shape)}
                np.lib.format.write_array_header_1_0(member, header)
                files[name].seek(0)
                shutil.copyfileobj(files[name], member)


def _arrays_in(batch: Any, labelled: bool) -> dict[str, NDArray[Any]]:
    inputs, labels = split_batch(batch)
    if labelled and labels is not None:
        inputs["labels"] = labels
    arrays = {name: as_numpy(value) for name, value in inputs.items()}
    if len({array.shape[:1] for array in arrays.values()} | {()}) != 2:
        raise InputError("each array of a batch needs a row for every sample")
    return arrays
