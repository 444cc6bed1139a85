"""`eval --max-drop`, and a metric of one's own."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import save_model

DATA = ("--data", "set.npz")


def model(name, bias):
    graph = "(float[n,2] x) => (float[n,2] y) { y = Add(x, bias) }"
    return save_model(name, graph, {"bias": np.float32([bias, 0])})


@pytest.fixture(autouse=True)
def models(scratch_folder):
    """Of 100, they get 100, 93 and 0 right."""
    np.savez("set.npz", x=np.float32([[0, 1 + at] for at in range(100)]), labels=np.ones(100, int))
    return model("good.onnx", 0), model("fair.onnx", 7.5), model("bad.onnx", 999)


def test_a_drop_past_the_budget_fails_and_one_just_at_it_passes(cpu, models):
    gate = cpu.json("eval", *models, *DATA, "--max-drop", 7, status=1)["accuracy_gate"]
    assert [(one["drop"], one["passed"]) for one in gate["checks"]] == [(7, True), (100, False)]
    assert cpu.json("eval", *models[:2], *DATA, "--max-drop", 20)["accuracy_gate"]["checks"][0][
        "vouched"
    ]


@pytest.mark.parametrize("has_task", [True, False])
def test_a_baseline_stands_in_for_the_first_model(cpu, has_task):
    document = cpu.json("eval", "good.onnx", *DATA)
    if not has_task:
        del document["results"][0]["task"]
    Path("old.json").write_text(json.dumps(document))
    command = ("eval", "fair.onnx", *DATA, "--baseline", "old.json", "--max-drop")
    assert "FAILED" in cpu(*command, 6.9, status=1).stdout
    assert "passed" in cpu(*command, 7).stdout
    assert "of other samples" in cpu.error(*command, 99, "--samples", 50)


def test_a_gate_that_could_hold_nothing_is_refused(cpu):
    assert "--baseline" in cpu.error("eval", "good.onnx", *DATA, "--max-drop", 1)
    assert "--max-drop" in cpu.error("eval", "good.onnx", *DATA, "--baseline", "set.npz")
    cpu("bench", "good.onnx", "--iterations", 3, "--json", "timed.json")
    assert "no finished evaluation" in cpu.error(
        "eval", "good.onnx", *DATA, "--baseline", "timed.json", "--max-drop", 1
    )


@pytest.mark.parametrize("data", ["set.npz", [np.zeros((10, 2), "f")] * 10])
def test_evaluate_takes_a_metric_and_a_budget_in_its_units(trtdyno, models, data):
    def metric(samples, batches):
        return -np.concatenate([batch["y"] for batch in batches])[: len(samples), 0].mean()

    report = trtdyno.evaluate(*models[:2], data=data, metric=metric, max_drop=7, backend="ort-cpu")
    assert (report.results[1].task.value, report.results[1].task.count) == (-7.5, 100)
    assert report.task_comparisons[0].difference_interval == [-7.5, -7.5]
    assert not report


def test_a_metric_learns_each_samples_name_and_geometry(trtdyno):
    Path("images").mkdir()
    Image.new("RGB", (40, 20)).save("images/a.png")
    same = save_model("same.onnx", "(float[1,3,8,8] x) => (float[1,3,8,8] y) { y = Identity(x) }")
    seen = []
    trtdyno.evaluate(
        same,
        data="images",
        preprocess="letterbox",
        backend="ort-cpu",
        metric=lambda samples, _: seen.extend(samples) or 0,
    )
    assert (seen, seen[0].name) == ([0], "a.png")
    assert seen[0].geometry == trtdyno.Geometry(40, 20, 8, 8, 0.2, 0.2, 0, 2)
