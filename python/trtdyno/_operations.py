"""One function for each command. Each releases the GIL, and stops on Ctrl-C."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from . import _arrays, _commands, _native
from ._commands import Entry, Saved
from ._errors import InputError
from ._native import Model
from ._options import Call, ModelLike, as_model, is_path
from ._results import Report, Result, report_of, result_of
from ._user_code import Metric, native_metric

if TYPE_CHECKING:
    from ._native import Settings, Task

Data = str | os.PathLike[str] | Iterable[Any]
"""What `--data` takes, or batches, such as a DataLoader's."""

CHECK_SAMPLES = 32
TUNE_SAMPLES = 4096
TUNE_SAMPLES_FOR_ERROR = 128
EVALUATE_OPTIONS = ("samples", "per_class", "predictions", "max_drop", "baseline", "tag")
FOR_SEVERAL = {"all_gpus", "baseline", "isolate", "parallel", "ray", "shard", "suite", "worker"}
TUNE_OPTIONS = (
    "output data samples max-drop max-error min-speedup objective time-budget max-trials"
    " isolate worker timeout all-gpus ray"
)


def _split(entry: Entry) -> tuple[Model, dict[str, Any]]:
    model, own = entry if isinstance(entry, tuple) else (entry, {})
    return as_model(model), dict(own)


def _tasks(call: Call, entries: Sequence[Entry], options: Mapping[str, Any]) -> list[Task]:
    tasks = []
    for model, own in map(_split, entries):
        told = [f"{key}={value}" for key, value in own.items() if isinstance(value, str | int)]
        name = (_native.file_name(model) or "model") + "@" * bool(told) + ",".join(told)
        tasks.append(call.task(model, {"name": name, **options, **own}))
    return tasks


def bench(*models: Entry, **options: Any) -> Any:
    """Latency, throughput and energy. `inputs` takes arrays by name.

    One model gives a Result. Several, a list of values, a `suite` or a `baseline` give a Report,
    which is false if a model fails, or the gate or the latency limit does.
    """
    if "model" in options:
        models = (options.pop("model"), *models)
    whole = {name for name, value in options.items() if value is not None} & FOR_SEVERAL
    if len(models) != 1 or isinstance(models[0], tuple) or whole or _commands.has_lists(options):
        return _commands.run("bench", models, options)
    with Call("bench", "tag") as call:
        return result_of(_native.bench(*call.task_with_callbacks(models[0], options)))


def compare(
    *models: Entry | Saved, margin: str | None = None, max_time: Any = None, **options: Any
) -> Report:
    """Whether each later model is really faster than the first. They may be saved results."""
    whole = {"margin": margin, "max_time": max_time, "tag": options.pop("tag", None)}
    entries = [entry for entry in models if not isinstance(entry, Result | Report)]
    saved = len(entries) < len(models) or any(map(_is_results_file, entries))
    if saved or _commands.has_lists(options):
        return _commands.run("compare", models, {**options, **whole})
    shared = Call("compare", "margin", "max-time", "tag").settings(whole)
    with Call("compare") as call:
        return report_of(_native.compare(_tasks(call, entries, options), shared))


def build(model: ModelLike, **options: Any) -> Model:
    """A TensorRT engine. `on_network` and `on_config` get TensorRT's live Python objects."""
    with Call("build") as call:
        return _native.build(*call.task_with_callbacks(model, options))


def convert(model: ModelLike, precision: str | None = None, **options: Any) -> tuple[Model, Result]:
    """The ONNX model in a lower precision or rewritten, and what was done. `calib` takes batches.

    Like `build`, it raises CheckFailed for a model whose outputs do not match.
    """
    with Call("convert") as call:
        task = call.task(model, {**options, "precision": precision})
        converted, outcome = _native.convert(*task)
    return converted, result_of(outcome)


def check(
    model: ModelLike, against: Entry | None = None, data: Data | None = None, **options: Any
) -> Result:
    """Compares the outputs with a reference's. The result is true only for a match."""
    also = ("data", "samples", "max-error", "min-cosine", "atol", "rtol", "find-layer", "tag")
    with Call("check", *also) as call:
        opened = as_model(model)
        source = call.file_of(data, options.get("samples") or CHECK_SAMPLES, opened)
        task = call.task(opened, {**options, "data": source})
        if is_path(against) and str(against).lower().endswith((".npy", ".npz", ".json")):
            return result_of(_native.check(*task, None, str(against)))
        reference = None
        if against is not None:
            other, own = _split(against)
            reference = call.task(
                other, {"backend": "auto" if other.is_engine else "ort-cpu", **own}
            )
        return result_of(_native.check(*task, reference, None))


def _is_results_file(entry: Entry) -> bool:
    return is_path(entry) and str(entry).lower().endswith(".json")


def _evaluate_batches(tasks: list[Task], shared: Settings, batches: Iterable[Any]) -> Report:
    evaluation = _native.BatchEvaluation(tasks, shared)
    for inputs, labels in map(_arrays.split_batch, batches):
        if labels is None:
            raise InputError("each batch needs its labels: (inputs, labels)")
        evaluation.add(_arrays.pack_all(inputs), _arrays.pack(labels))
    return report_of(evaluation.finish())


def evaluate(
    *models: Entry, data: Data | None = None, metric: Metric | None = None, **options: Any
) -> Report:
    """Each model's score on the same samples. The report is false if it fails `max_drop`.

    The models may instead be files of COCO results. Batches are `(inputs, labels)`. `metric` is as
    in `tune`. `decode(outputs, sample)` may give an image's `(boxes, scores, classes)`, with the
    corners in the input's pixels.
    """
    whole = {name: options.pop(name, None) for name in EVALUATE_OPTIONS}
    shared = Call("eval", "data", *(name.replace("_", "-") for name in EVALUATE_OPTIONS))
    if models and all(map(_is_results_file, models)) and metric is None:
        settings = shared.settings({**options, **whole, "data": data})
        return report_of(_native.evaluate_predictions(list(map(str, models)), settings))
    with Call("eval") as call:
        tasks = _tasks(call, models, options)
        if data is None or is_path(data) or metric is not None:
            source = call.file_of(
                data, whole["samples"] or sys.maxsize, tasks[0][0] if tasks else None
            )
            score = native_metric(metric, call.places.get(id(data)))
            return report_of(
                _native.evaluate(tasks, shared.settings({**whole, "data": source}), score)
            )
        if whole["samples"] is not None:
            raise InputError("samples is for a folder or a file; give fewer batches instead")
        if whole["predictions"] is not None:
            raise InputError("predictions is for a folder or a file, whose samples have names")
        return _evaluate_batches(tasks, shared.settings(whole), data)  # type: ignore[arg-type]


def tune(
    model: ModelLike,
    output: str | os.PathLike[str],
    *,
    data: Data,
    metric: Metric | None = None,
    **options: Any,
) -> Report:
    """Writes the fastest variant within `max_drop` or `max_error` to the folder `output`.

    With `min_speedup` instead, it is the most accurate one that is so many times as fast as FP16.

    `metric(samples, batches)` scores the outputs for those places in the data, and `max_drop` is
    then in its units. Higher is better. The last batch may be filled up with its last sample.
    A place is a `Sample`, which also has a `name` and a `geometry`.
    """
    by_task = options.get("min_speedup") and (
        metric or options.get("task") or options.get("labels")
    )
    by_error = options.get("max_drop") is None and not by_task
    most = options.get("samples") or (TUNE_SAMPLES_FOR_ERROR if by_error else TUNE_SAMPLES)
    with Call("tune", *TUNE_OPTIONS.split()) as call:
        opened = as_model(model)
        source = call.file_of(data, most, opened, labelled=not by_error and metric is None)
        task = call.task(opened, {**options, "data": source, "output": output})
        return report_of(_native.tune(*task, native_metric(metric, call.places.get(id(data)))))
