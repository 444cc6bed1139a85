"""Whole searches, on ONNX Runtime's CPU backend."""

import csv
import json
import os
import signal
from pathlib import Path

import numpy as np
import onnx
import pytest
from converted import normal
from support import children_of, save_model, shared_data, wait_for

QUICKLY = ("--data", "data.npy", "--calib", "calib.npy", "--threads", 1, "-o", "out")


def residual_net(blocks=4):
    """An outlier channel goes into its second block, where 8 bits do much harm."""
    weights, lines = {"gain": np.float32([300] + [1] * 31).reshape(32, 1, 1)}, []
    for at in range(blocks):
        weights |= {f"{kind}{at}": normal(32, 32, 3, 3, scale=0.06) for kind in "uv"}
        source = "loud" if at == 1 else f"x{at}"
        lines.append(
            ("loud = Mul(x1, gain) " if at == 1 else "")
            + f"a{at} = Conv<pads=[1,1,1,1]>({source}, u{at})  r{at} = Relu(a{at}) "
            f"b{at} = Conv<pads=[1,1,1,1]>(r{at}, v{at})  x{at + 1} = Add(b{at}, x{at})"
        )
    weights["u1"][:, 0] = 0
    for name in ("data", "calib"):
        np.save(name, normal(32, 32, 16, 16))
    text = f"(float[n,32,16,16] x0) => (float[n,32,16,16] x{blocks}) {{ {' '.join(lines)} }}"
    return save_model("m.onnx", text, weights)


def journal():
    path = Path("out/journal.json")
    return json.loads(path.read_text())["attempts"] if path.exists() else []


def test_squeezenet_end_to_end(cpu):
    model, sample = shared_data("models/squeezenet1_1_fp32.onnx"), shared_data("imagenet-sample")
    data = (
        "--data",
        sample / "val",
        "--labels",
        sample / "synsets.txt",
        "--preprocess=torchvision",
    )
    budget = ("--calib", sample / "calib", "--max-drop", 2, "--max-trials", 4)
    document = cpu.json("tune", model, *data, *budget, "-o", "out")
    tuning = document["tuning"]
    assert (tuning["search_samples"], tuning["held_out_samples"]) == (150, 150)
    assert tuning["held_out"][tuning["winner"]]["value"] <= 2
    assert [len(region["nodes"]) for region in tuning["regions"]].count(2) == 8
    assert all(region["reason"] for region in tuning["regions"])
    if tuning["vouched"] is False:
        assert any("too few to vouch" in warning for warning in document["warnings"])
    assert cpu.result("eval", "out/best.onnx", *data)["accuracy"]["top1_correct"] >= 208 - 6
    front = Path("out/front.csv").read_text().splitlines()
    rows = {row["id"]: row for row in csv.DictReader(front)}
    assert rows[tuning["winner"]]["best"] == "true"
    assert "Speed against accuracy" in Path("out/report.html").read_text()


def test_what_is_delivered_keeps_to_the_budget(cpu):
    model = residual_net()
    tuning = cpu.json("tune", model, *QUICKLY, "--max-error", "5%", "--max-trials", 5)["tuning"]
    assert not tuning["held_out"]["int8"]["within_budget"]
    assert [region["group"] for region in tuning["regions"]] == [0] * 4
    assert tuning["regions"][1]["precision"] == "fp32"
    # Only a beaten trial that later turns out to be the fallback is built again.
    assert tuning["builds"] <= len(tuning["trials"]) + 1
    assert "trtdyno tune m.onnx --data data.npy" in Path("out/report.html").read_text()
    onnx.checker.check_model("out/best.onnx", full_check=True)
    cpu("check", "out/best.onnx", "--against", model, "--data", "data.npy", "--max-error", "5%")


def test_a_killed_search_resumes_and_notices_changes(cpu):
    command = ("tune", residual_net(), *QUICKLY, "--max-error", "5%", "--max-trials", 4)
    with cpu.start(*command) as process:
        wait_for(lambda: len(journal()) >= 2)
        process.kill()
    before = journal()
    ranges = Path("out/int8-ranges.json").stat().st_mtime_ns
    assert f"resuming after {len(before)} trials" in cpu(*command).stderr
    assert journal()[: len(before)] == before
    assert len({json.dumps(attempt["variant"]) for attempt in journal()}) == len(journal())
    assert Path("out/int8-ranges.json").stat().st_mtime_ns == ranges

    finished, data = journal(), Path("data.npy").read_bytes()
    np.save("data.npy", normal(32, 32, 16, 16))
    assert "the data or their preprocessing changed" in cpu.error(*command)
    Path("data.npy").write_bytes(data)
    model = onnx.load("m.onnx")
    model.doc_string = "exported again"
    onnx.save(model, "m.onnx")
    assert "the model changed" in cpu.error(*command)
    assert journal() == finished


def test_a_crash_costs_one_trial_which_resuming_retries(cpu):
    command = ("tune", residual_net(), *QUICKLY, "--max-error", "5%", "--max-trials", 2)
    with cpu.start(*command) as process:
        wait_for(journal)
        wait_for(lambda: time_in_second_trial(process))
        os.kill(children_of(process.pid)[0], signal.SIGSEGV)
        verdict = process.communicate(timeout=120)[0]
    tuning = json.loads(Path("out/tune.json").read_text())["tuning"]
    assert "signal 11" in tuning["trials"][1]["error"]
    assert tuning["winner"] == "fp32"
    assert "Not measured, because the trial failed: int8." in verdict

    trials = cpu.json(*command)["tuning"]["trials"]
    assert [(trial["name"], bool(trial["error"])) for trial in trials] == [
        ("fp32", False),
        ("int8", False),
    ]
    assert [attempt["retried"] for attempt in journal()] == [False, True]


def time_in_second_trial(process):
    """Whether the worker has the INT8 model, which it gets from memory."""
    words = Path(f"/proc/{children_of(process.pid)[0]}/cmdline").read_text().split("\0")
    return list(Path(words[-2]).glob("*/store/*/model"))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("", "one budget"),
        ("--max-drop 1 --max-error 1%", "one budget"),
        ("--max-drop 1", "classifier"),
        ("--max-error 1% --objective fun", "latency"),
        ("--max-error 1% --opt-level 2", "cannot honour"),
        ("--max-error 1% --samples 2", "at least 4"),
    ],
)
def test_a_search_that_cannot_work_is_refused(cpu, options, cause):
    assert cause in cpu.error("tune", residual_net(), *QUICKLY, *options.split())
    assert not journal()


def test_another_best_onnx_is_not_replaced(cpu):
    Path("out").mkdir()
    Path("out/best.onnx").write_text("mine")
    assert "would replace" in cpu.error("tune", residual_net(), *QUICKLY, "--max-error", "1%")


def test_a_refused_search_leaves_its_folder_to_the_corrected_one(cpu):
    command = ("tune", residual_net(), *QUICKLY, "--max-error", "5%", "--max-trials", 2)
    assert "cannot honour" in cpu.error(*command, "--opt-level", 2)
    assert len(cpu.json(*command)["tuning"]["trials"]) == 2


def test_ranges_in_the_folder_serve_only_their_own_model(cpu):
    Path("out").mkdir()
    calibrate = ("--precision", "int8", "--calib", "calib.npy", "-o", "o.onnx", "--calib-cache")
    cpu.start("convert", residual_net(), *calibrate, "out/int8-ranges.json").communicate()
    foreign = json.loads(Path("out/int8-ranges.json").read_text())
    model = residual_net()
    cpu("tune", model, *QUICKLY, "--max-error", "5%", "--max-trials", 2)
    cpu.start("convert", model, *calibrate, "own.json").communicate()
    used, own = (json.loads(Path(f).read_text()) for f in ("out/int8-ranges.json", "own.json"))
    assert used["model_hash"] == own["model_hash"] != foreign["model_hash"]
    assert used["ranges"]["r3"] == pytest.approx(own["ranges"]["r3"], rel=0.05)


def test_a_resumed_search_takes_ranges_that_do_not_name_their_data(cpu):
    command = ("tune", residual_net(), *QUICKLY, "--max-error", "5%", "--max-trials", 2)
    cpu(*command)
    file = Path("out/int8-ranges.json")
    stored = json.dumps(json.loads(file.read_text()) | {"data_hash": ""})
    file.write_text(stored)
    assert "resuming after 2 trials" in cpu(*command).stderr
    assert file.read_text() == stored


def test_a_speedup_out_of_reach_fails_and_names_the_fastest(cpu):
    command = ("tune", residual_net(), *QUICKLY, "--max-trials", 3, "--min-speedup")
    tuning = cpu.json(*command, 50, status=1)["tuning"]
    assert (tuning["min_speedup"], tuning["fast_enough"]) == (50, False)
    assert "none is 50 times as fast as fp32" in Path("out/report.html").read_text()
    assert "--min-speedup changed" in cpu.error(*command, 40)
    assert "above 1" in cpu.error(*command, 0.5)
    assert "one budget" in cpu.error(*command, 2, "--max-drop", 1)
