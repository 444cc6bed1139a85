"""What a user's `metric` and `decode` are given, and what is made of their answers."""

from __future__ import annotations

import inspect
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from . import _arrays
from ._errors import InputError

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from ._native import Array, NativeDecoder, NativeMetric


@dataclass(frozen=True)
class Geometry:
    """Where an image lies in the input: input x = image x * scale_x + offset_x, and so for y."""

    width: int
    height: int
    input_width: int
    input_height: int
    scale_x: float
    scale_y: float
    offset_x: float
    offset_y: float


class Sample(int):
    """A place in the data, which also knows its name and, for an image, its geometry."""

    name: str
    geometry: Geometry | None


Metric = Callable[[list[Sample], list[dict[str, "NDArray[Any]"]]], float]


def _sample(details: dict[str, Any], places: list[int] | None = None) -> Sample:
    sample = Sample(places[details["index"]] if places else details["index"])
    sample.name = f"sample {int(sample)}" if places else details["name"]
    sample.geometry = details["geometry"] and Geometry(**details["geometry"])
    return sample


def native_metric(metric: Metric | None, places: list[int] | None) -> NativeMetric | None:
    """`places` say where each sample of spooled batches came from."""
    if metric is None:
        return None

    def score(details: str, batches: list[dict[str, Array]]) -> float:
        samples = [_sample(one, places) for one in json.loads(details)]
        return float(metric(samples, [_arrays.unpack_all(batch) for batch in batches]))

    return score


def _rows(found: Any) -> list[list[float]]:
    import numpy as np

    if isinstance(found, dict):
        found = (found["boxes"], found["scores"], found["labels"])
    try:
        if isinstance(found, tuple):
            boxes, scores, labels = (np.asarray(part, dtype=float) for part in found)
            found = np.column_stack([boxes.reshape(-1, 4), scores.ravel(), labels.ravel()])
        rows = np.asarray(found, dtype=float)
    except (TypeError, ValueError):
        rows = np.zeros(1)
    if rows.size == 0:
        return []
    if rows.shape[1:] != (6,) or not np.isin(rows[:, 5], rows[:, 5].astype(np.int32)).all():
        raise InputError(
            "decode must return (boxes, scores, classes), or rows of x0, y0, x1, y1, score and"
            " class, with the corners in the input's pixels and whole numbers as classes"
        )
    listed: list[list[float]] = rows.tolist()
    return listed


def native_decoder(decode: Callable[..., Any]) -> NativeDecoder:
    """It is given the sample too, if it has a second parameter with no default."""
    try:
        inspect.signature(decode).bind(None)
        count = 1
    except TypeError:
        count = 2

    def run(outputs: dict[str, Array], details: str) -> list[list[float]]:
        arguments = (_arrays.unpack_all(outputs), _sample(json.loads(details)))
        return _rows(decode(*arguments[:count]))

    return run
