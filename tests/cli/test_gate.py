import json
from pathlib import Path

import numpy as np
import pytest
from support import BRIEFLY


def write_suite(*models):
    Path("suite.json").write_text(json.dumps({"format": 1, "models": models}))


def save_baseline(cpu, *arguments, factor):
    """A real result, as if it had been `factor` times as slow."""
    document = cpu.json("bench", *arguments, *BRIEFLY)
    for result in document["results"]:
        latency = result["latency_ms"]
        latency["median"] *= factor
        latency["median_interval"] = [latency["median"]] * 2
    Path("old.json").write_text(json.dumps(document))


def verdicts(document):
    return {check["id"]: check["verdict"] for check in document["gate"]["checks"]}


def test_a_suite_has_options_for_each_model_and_paths_from_its_own_folder(cpu, net, monkeypatch):
    np.save("x.npy", np.zeros((5, 3, 16, 16), "f"))
    write_suite(
        {"model": "net.onnx", "name": "sweep", "batch": [1, 2]},
        "absent.onnx",
        {"model": "net.onnx", "input": "x=x.npy"},
    )
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    results = cpu.json("bench", "--suite", "../suite.json", *BRIEFLY, status=2)["results"]
    assert [(result["id"], result["status"], result["batch"]) for result in results] == [
        ("sweep@batch=1", "ok", 1),
        ("sweep@batch=2", "ok", 2),
        ("absent.onnx", "failed", None),
        ("net.onnx@input=x.npy", "ok", 5),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("net.onnx", "parse error"),
        ('{"models": []}', "expected"),
        ('{"format": 2, "models": ["net.onnx"]}', "later trtdyno"),
        ('{"models": ["net.onnx"], "batch": 2}', '"batch"'),
        ('{"models": [{"batch": 2}]}', '"model"'),
        ('{"models": [{"model": "net.onnx", "btach": 2}]}', '"batch"'),
        ('{"models": [{"model": "net.onnx", "batch": 2, "batch": 3}]}', "twice"),
        ('{"models": [{"model": "net.onnx", "copies": false}]}', "is a flag"),
        ('{"models": [{"model": "net.onnx", "batch": []}]}', "empty value"),
    ],
)
def test_a_bad_suite_is_refused(cpu, net, text, cause):
    Path("suite.json").write_text(text)
    assert cause in cpu.error("bench", "--suite", "suite.json")


def test_the_gate_passes_and_fails(cpu, net):
    save_baseline(cpu, net, factor=1000)
    assert verdicts(cpu.json("bench", net, *BRIEFLY, "--baseline", "old.json")) == {
        "net.onnx": "ok"
    }

    save_baseline(cpu, net, factor=0.001)
    document = cpu.json(
        "bench", net, *BRIEFLY, "--baseline", "old.json", "--markdown", "gate.md", status=1
    )
    assert verdicts(document) == {"net.onnx": "regressed"}
    assert document["gate"]["checks"][0]["confirmation_ms"] > 0
    assert "| regressed |" in Path("gate.md").read_text()
    cpu("bench", net, *BRIEFLY, "--baseline", "old.json", "--margin", "1000000000%")


def test_a_model_missing_on_either_side_fails(cpu, net):
    save_baseline(cpu, net, "--batch", "1,2", factor=1000)
    document = cpu.json(
        "bench", net, "--batch", "2,3", *BRIEFLY, "--baseline", "old.json", status=1
    )
    assert verdicts(document) == {
        "net.onnx@batch=1": "missing",
        "net.onnx@batch=2": "ok",
        "net.onnx@batch=3": "no_baseline",
    }


def test_another_load_mode_fails(cpu, net):
    save_baseline(cpu, net, "--rate", 1000, factor=1000)
    done = cpu("bench", net, *BRIEFLY, "--baseline", "old.json", status=1)
    assert "another load mode" in done.stdout + done.stderr


def test_a_bad_baseline_is_refused_before_the_work(cpu, net):
    slowly = ("bench", net, "--duration", "1h", "--baseline", "old.json")
    for text, cause in (
        ("{", "parse error"),
        ('{"format": 2}', "later trtdyno"),
        ('{"format": "1"}', "version number"),
        ('{"format": 1, "results": []}', "no timings"),
    ):
        Path("old.json").write_text(text)
        assert cause in cpu.error(*slowly)
    assert "would replace" in cpu.error(*slowly, "--json", "old.json")
    assert "--baseline" in cpu.error("bench", net, "--margin", "1%")


def test_a_baseline_of_format_1_still_opens(cpu, net):
    stored = Path(__file__).parent / "stored" / "result-format-1.json"
    document = cpu.json("bench", net, *BRIEFLY, "--baseline", stored, "--margin", "1000000000%")
    assert (
        document["gate"]["checks"][0]["baseline_ms"]
        == json.loads(stored.read_text())["results"][0]["latency_ms"]["median"]
    )
