"""Each tutorial's commands, on its public model and data."""

import shutil
from pathlib import Path

import pytest
from real_models import download
from support import ROOT, shared_data
from test_docs import commands_in


def follow(program, name):
    told = ""
    for words in commands_in(ROOT / "docs" / "tutorials" / f"{name}.md"):
        # On a busy CPU, each measurement would run to its time limit.
        brief = ["--max-time=0.5s"] * (words[0] in ("bench", "export"))
        with program.start(*words, *brief) as process:
            output, errors = process.communicate(timeout=600)
        # Whether a gate on speed holds depends on the machine.
        judged = words[0] == "bench" and "--baseline" in words
        assert process.returncode in ((0, 1) if judged else (0,)), f"{words}: {output}{errors}"
        told += output
    return told


@pytest.fixture
def encoder():
    Path("pairs.tsv").symlink_to(shared_data("stsb/dev.tsv"))
    Path("minilm/onnx").mkdir(parents=True)
    for name in ("onnx/model.onnx", "tokenizer.json", "config.json"):
        shutil.copy(download("Xenova/all-MiniLM-L6-v2", name), Path("minilm", name))


def test_a_detector_to_int8(cpu):
    Path("yolox_nano.onnx").symlink_to(shared_data("detectors/yolox_nano.onnx"))
    for name in ("images", "instances.json", "calib"):
        Path(name).symlink_to(shared_data("coco-val2017") / name)
    follow(cpu, "detector")
    assert "The accuracy gate passed" in Path("int8.html").read_text()


def test_an_encoder_to_a_served_model(python, encoder):
    assert "hold p99 within 500 ms" in follow(python, "encoder")
    assert Path("models/encoder/1/model.onnx").exists()


def test_a_gate(python, encoder):
    follow(python, "gate")
    assert "Over 2 runs, encoder went from" in Path("history.html").read_text()
