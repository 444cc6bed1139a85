"""Batches from Python, written as a folder of .npz files for the C++ side to read."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ._arrays import as_numpy, split_batch
from ._errors import InputError

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Arrays = dict[str, NDArray[Any]]

Shapes = Mapping[str, Sequence[int]]

MOST_WITHOUT_LENGTH = 100_000
"""An iterable that does not tell its length may have no end."""


def spool(data: Any, folder: Path, most: int, shapes: Shapes, *, labelled: bool) -> list[int]:
    """Writes from `most` to twice as many samples, evenly spread over all of `data`, and returns
    their places in it. `shapes` are the model's inputs'."""
    import numpy as np

    kept: list[int] = []
    step = 1
    for place, sample in _samples_in(data, most, shapes, labelled):
        if place % step:
            continue
        if len(kept) == 2 * most:
            for dropped in kept[1::2]:
                (folder / f"{dropped}.npz").unlink()
            kept, step = kept[::2], 2 * step
        np.savez(folder / f"{place}.npz", **sample)  # type: ignore[arg-type]
        kept.append(place)
    if not kept:
        raise InputError("the data have no batches")
    return kept


def _samples_in(
    data: Any, most: int, shapes: Shapes, labelled: bool
) -> Iterator[tuple[int, Arrays]]:
    """Each with a number that rises by one, which is its place unless a loader was thinned."""
    place = 0
    for batch in [data] if hasattr(data, "shape") or isinstance(data, Mapping) else data:
        for sample in _split_rows(_arrays_in(batch, labelled), shapes):
            yield place, sample
            place += 1
        if place >= max(MOST_WITHOUT_LENGTH, 2 * most) and not isinstance(data, Sized):
            logging.getLogger("trtdyno").warning(
                "the data tell no length, so only their first %d samples count", place
            )
            return


def thinned(loader: Any, most: int) -> tuple[Iterable[Any], list[int]] | None:
    """Of a DataLoader, just `most` samples and their places, without reading the rest."""
    sampler = getattr(getattr(loader, "batch_sampler", None), "sampler", None)
    if not isinstance(sampler, Sized) or len(sampler) <= most or not hasattr(loader, "collate_fn"):
        return None
    indices = list(sampler)  # type: ignore[call-overload]
    places = [at * len(indices) // most for at in range(most)]
    size = loader.batch_size or 1
    parts = (places[at : at + size] for at in range(0, most, size))
    batches = (loader.collate_fn([loader.dataset[indices[at]] for at in part]) for part in parts)
    return batches, places


def _arrays_in(batch: Any, labelled: bool) -> Arrays:
    """Without what holds no numbers, such as the files' names."""
    inputs, labels = split_batch(batch)
    if labelled and labels is not None:
        inputs["labels"] = labels
    arrays = {name or "arr_0": as_numpy(value) for name, value in inputs.items()}
    numeric = {name: array for name, array in arrays.items() if array.dtype.kind in "biuf"}
    if not numeric:
        raise InputError("a batch holds no array of numbers")
    return numeric


def _split_rows(arrays: Arrays, shapes: Shapes) -> list[Arrays]:
    """Inputs that do not share their first axis stay one whole run."""
    rows = {array.shape[:1] for array in arrays.values()}
    if len(rows) > 1 or rows == {()} or len({tuple(shape[:1]) for shape in shapes.values()}) > 1:
        return [arrays]
    count = rows.pop()[0]
    return [{name: array[at : at + 1] for name, array in arrays.items()} for at in range(count)]
