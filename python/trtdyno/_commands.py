"""Calls that go through the command line's own code: sweeps, gates and saved results."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from . import _native
from ._options import (
    CALIBRATION_SAMPLES,
    TIMED_SAMPLES,
    Call,
    ModelLike,
    as_model,
    is_path,
    only_name,
    spell_options,
)
from ._results import Report, Result, report_of

Entry = ModelLike | tuple[ModelLike, Mapping[str, Any]]
"""A model, or a model with options of its own."""
Saved = str | os.PathLike[str] | Result | Report
"""A file that `--json` wrote, or a result of this package."""

SWEPT = ("backend", "batch", "calib_method", "opt_level", "precision", "rate", "streams", "threads")
FOR_WHOLE_COMMAND = (
    "all-gpus baseline csv html isolate json margin markdown max-time name output p99 parallel"
    " ray shard suite tag timeout to trace worker latency-limit price"
)


def has_lists(options: Mapping[str, Any]) -> bool:
    """Whether they make a sweep, in which a list stands for each of its values in turn."""

    def is_list(value: Any) -> bool:
        return isinstance(value, list | tuple | range)

    shapes = options.get("shape") or {}
    dims = options.get("dim") or {}
    return (
        any(is_list(options.get(name)) for name in SWEPT)
        or (isinstance(dims, Mapping) and any(map(is_list, dims.values())))
        or (
            isinstance(shapes, Mapping)
            and any(any(map(is_list, s)) for s in shapes.values() if is_list(s))
        )
    )


class _Files:
    """Gives a path to whatever came from memory."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self._count = 0

    def _new(self, name: str) -> Path:
        return self._call.scratch_folder() / name

    def of(self, value: Any) -> Any:
        if is_path(value):
            return value
        self._count += 1
        if isinstance(value, Result | Report):
            path = self._new(f"result-{self._count}.json")
            path.write_text(value.to_json())
            return path
        model = as_model(value)
        path = self._new(f"model-{self._count}.{'engine' if model.is_engine else 'onnx'}")
        model.save(path)
        return path

    def spell(self, options: Mapping[str, Any], model: Any) -> dict[str, bool | list[str]]:
        given = {name: value for name, value in options.items() if value is not None}
        for name, most in (("calib", CALIBRATION_SAMPLES), ("data", TIMED_SAMPLES)):
            if name in given and not is_path(given[name]):
                count = given.get("calib_samples" if name == "calib" else "samples", most)
                given[name] = self._call.file_of(given[name], int(count), as_model(model))
        if "baseline" in given:
            given["baseline"] = self.of(given["baseline"])
        if "inputs" in given:
            import numpy as np

            arrays = given.pop("inputs")
            if not isinstance(arrays, Mapping):
                arrays = {only_name(list(_native.input_shapes(as_model(model)))): arrays}
            given["input"] = self._new("inputs.npz")
            np.savez(given["input"], **arrays)
        return spell_options(given, sweeps=True)


def run(command: str, entries: Sequence[Entry | Saved], options: Mapping[str, Any]) -> Report:
    with Call(command) as call:
        files = _Files(call)
        pairs = [entry if isinstance(entry, tuple) else (entry, {}) for entry in entries]
        paths = [files.of(model) for model, _ in pairs]
        operands = [
            (path, files.spell(own, path)) for path, (_, own) in zip(paths, pairs, strict=True)
        ]
        shared = files.spell(options, paths[0] if paths else None)
        document, text, texts, page, status = _native.run_command(
            command, operands, shared, FOR_WHOLE_COMMAND.split()
        )
    return report_of((document, text, texts), page, passed=status == 0)


def explain(*models: Entry, **options: Any) -> Report:
    """Where one model's time goes, and what to try. With two, also where it went between them."""
    return run("explain", models, options)


def export(
    model: ModelLike, output: str | os.PathLike[str], to: str = "triton", **options: Any
) -> Result:
    """Adds the model to the repository `output`, as a new version. `p99` sets the batching."""
    return run("export", [model], {**options, "output": output, "to": to}).results[0]


def report(*saved: Saved, **options: Any) -> Report:
    """Several results as one, with their trends. `latency_limit` and `price` apply anew."""
    return run("report", saved, options)
