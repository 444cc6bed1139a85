"""With no special option, nothing wrong and nothing secret leaves with status 0."""

import json
import logging
import shutil
import time
from pathlib import Path

import numpy as np
import onnx
import pytest
from PIL import Image
from support import BRIEFLY, BUILD, save_model


@pytest.fixture
def shades():
    """A classifier of pixels from 0 to 255, into dark, middling and light, with its images."""
    graph = """(float[n,3,8,8] x) => (float[n,3] y) {
        c = Conv(x, w, b)  p = GlobalAveragePool(c)  y = Flatten(p)
    }"""
    slopes = np.float32([0, 1, 2])[:, None, None, None] * np.float32([1, 0, 0])[:, None, None]
    for label, name in enumerate(["dark", "middling", "light"]):
        Path(f"val/{name}").mkdir(parents=True)
        for at in range(20):
            Image.new("RGB", (8, 8), (30 + 90 * label + at, 9, 9)).save(f"val/{name}/{at}.png")
    Path("classes.txt").write_text("dark\nmiddling\nlight\n")
    return save_model("m.onnx", graph, {"w": slopes, "b": np.float32([0, -85, -255])})


LABELLED = ("--data", "val", "--labels", "classes.txt")
INT8 = ("--precision", "fp32+int8", "-o", "out.onnx")


def right(cpu, model, *options):
    return cpu.result("eval", model, *options)["accuracy"]["top1_correct"]


def test_preprocessing_is_never_guessed(cpu, shades):
    for command in (("eval", shades, *LABELLED), ("convert", shades, *INT8, "--calib", "val")):
        assert "torchvision, caffe" in cpu.error(*command)
    found = cpu.result("eval", shades, *LABELLED, "--preprocess", "auto")
    assert (found["preprocessing"]["name"], found["accuracy"]["top1_correct"]) == ("levels", 60)
    assert "clearly" in cpu.error("eval", shades, *LABELLED, "--preprocess=auto", "--samples=3")
    assert "labelled" in cpu.error("convert", shades, *INT8, "--calib=val", "--preprocess=auto")


def test_a_saved_model_remembers_where_it_came_from(cpu, rtx, shades):
    Path("source").mkdir()
    source = shades.rename("source/m.onnx")
    Path("source/preprocessor_config.json").write_text(
        json.dumps({"do_resize": True, "size": 8, "do_rescale": False})
    )
    names = {"0": "dark", "1": "middling", "2": "light"}
    Path("source/config.json").write_text(json.dumps({"id2label": names}))
    result = cpu.result("convert", source, "--precision", "fp16", "-o", "half.onnx")
    (entry,) = onnx.load("half.onnx").metadata_props
    recorded = json.loads(entry.value)
    assert recorded["source"]["hash"] == result["model"]["hash"]
    assert (recorded["passes"], recorded["verdict"]) == (["precision fp16"], "match")
    assert right(cpu, "half.onnx", "--data", "val") == right(cpu, source, "--data", "val") == 60

    rtx("build", "half.onnx", "-o", "m.engine")
    assert json.loads(Path("m.engine.json").read_text())["provenance"] == recorded


def test_the_preprocessing_of_a_calibration_is_recorded(cpu, shades):
    cpu("convert", shades, *INT8, "--calib", "val", "--preprocess", "levels")
    assert right(cpu, "out.onnx", *LABELLED) == 60


def test_invented_ranges_are_never_judged(cpu, shades):
    cpu("convert", shades, *INT8, "--timing-only")
    for command in (("eval", *LABELLED, "--preprocess=levels"), ("check", "--against", shades)):
        assert "--timing-only" in cpu.error(command[0], "out.onnx", *command[1:])
    assert cpu.result("bench", "out.onnx", *BRIEFLY)["precision"]["timing_only"]


def test_an_old_cache_does_not_win_over_data(cpu, shades):
    calibrate = ("convert", shades, *INT8, "--calib", "val", "--calib-cache", "x.cache")
    cpu(*calibrate, "--preprocess", "unit")
    old = Path("x.cache").read_text()
    cpu(*calibrate, "--preprocess", "levels")
    assert right(cpu, "out.onnx", *LABELLED) == 60
    assert Path("x.cache.old").read_text() == old != Path("x.cache").read_text()


class Loader:
    """The parts of PyTorch's DataLoader that are used."""

    batch_size = 8

    def __init__(self, rows):
        self.dataset = rows
        self.batch_sampler = type("Batches", (), {"sampler": range(len(rows))})
        self.collate_fn = np.stack

    def __iter__(self):
        raise AssertionError("reading all of it is not needed")


@pytest.mark.parametrize("wrap", [lambda rows: iter(np.split(rows, 250)), Loader])
def test_python_samples_all_of_a_sorted_set(trtdyno, wrap):
    graph = "(float[n,4] x) => (float[n,4] y) { y = MatMul(x, w) }"
    model = save_model("m.onnx", graph, {"w": np.eye(4, dtype="f")})
    rows = np.linspace(1, 127, 2000, dtype="f")[:, None] * np.float32([1, -1, 0.5, 0])
    trtdyno.convert(model, "int8", calib=wrap(rows), calib_cache="r.json", calib_method="minmax")
    assert json.loads(Path("r.json").read_text())["ranges"]["x"] > 125


OVERFLOW = "(float[1,4] x) => (float[1,4] y) { a = Mul(x, w) b = Mul(a, w) y = Div(b, w) }"
PINNED = ("--precision", "fp16", "--layer-precision", "Mul:fp16")


@pytest.fixture
def overflowing():
    return save_model("m.onnx", OVERFLOW, {"w": np.float32(2000)})


@pytest.mark.parametrize("command", ["convert", "build"])
def test_a_model_that_fails_its_check_is_not_delivered(rtx, overflowing, command):
    path = Path("out.onnx" if command == "convert" else "out.engine")
    rtx(command, overflowing, "--precision", "fp16", "-o", path)
    before = path.read_bytes()
    result = rtx.result(command, overflowing, *PINNED, "-o", path, status=1)
    assert (result["precision"]["check"]["verdict"], path.read_bytes()) == ("mismatch", before)
    result = rtx.result(command, overflowing, *PINNED, "-o", path, "--no-check")
    assert "no-check" in result["recipe"] and path.read_bytes() != before
    record = path if command == "convert" else Path("out.engine.json")
    assert b'"unchecked"' in record.read_bytes()


def test_python_raises_for_a_failed_check(trtdyno, rtx, overflowing):
    pinned = {"layer_precision": {"Mul": "fp16"}}
    with pytest.raises(trtdyno.CheckFailed) as failure:
        trtdyno.convert(overflowing, "fp16", **pinned)
    assert failure.value.result.precision.check.outputs[0].inf_count > 0
    with pytest.raises(trtdyno.CheckFailed):
        trtdyno.build(overflowing, precision="fp16", backend="tensorrt-rtx", cache=False, **pinned)
    half, _ = trtdyno.convert(overflowing, "fp16", check=False, **pinned)
    assert not trtdyno.check(half, against=overflowing, backend="ort-cpu")
    assert trtdyno.check(overflowing, backend="ort-cpu")


def test_a_quantised_file_is_checked_against_its_source(cpu, shades):
    cpu("convert", shades, *INT8, "--calib", "val", "--preprocess", "unit")
    real = ("check", "out.onnx", "--data", "val", "--preprocess", "levels")
    assert cpu.result(*real, status=1)["check"]["verdict"] == "mismatch"
    shades.unlink()
    assert "--against" in cpu.error(*real)


def test_a_cpu_rounds_fp16_as_a_gpu_does(cpu, overflowing):
    cpu("convert", overflowing, *PINNED, "--no-check", "-o", "half.onnx")
    (output,) = cpu.result("check", "half.onnx", "--against", overflowing, status=1)["check"][
        "outputs"
    ]
    assert output["inf_count"] > 0


def test_unreadable_images_stop_the_run(cpu, shades):
    damaged = sorted(Path("val").glob("*/1?.png"))
    for path in damaged:
        path.write_bytes(b"no image")
    command = ("eval", shades, *LABELLED, "--preprocess", "levels")
    error = cpu.error(*command)
    assert all(str(path.relative_to("val")) in error for path in damaged)
    assert cpu.result(*command, "--skip-unreadable")["accuracy"]["count"] == 30


TUNE = ("-o", "tuned", *LABELLED, "--max-drop", 5, "--max-trials", 2)


def test_tune_refuses_a_model_at_chance(cpu, shades):
    assert "near chance" in cpu.error("tune", shades, *TUNE, "--calib=val", "--preprocess=unit")


def test_tune_never_calibrates_on_what_it_holds_out(cpu, shades):
    tuning = cpu.json("tune", shades, *TUNE, "--calib=val", "--preprocess=levels")["tuning"]
    calibrated = json.loads(Path("tuned/int8-ranges.json").read_text())["samples"]
    assert calibrated == tuning["search_samples"] == 60 - tuning["held_out_samples"]

    shutil.rmtree("tuned")
    shutil.copytree("val/dark", "copies")
    tuning = cpu.json("tune", shades, *TUNE, "--calib=copies", "--preprocess=levels")["tuning"]
    assert tuning["held_out_samples"] == 20


def test_the_gate_fails_what_cannot_be_compared(cpu, net):
    cpu("bench", net, "--batch", 64, "--name", "net", *BRIEFLY, "--json", "old.json")
    now = ("bench", net, "--name", "net", *BRIEFLY, "--baseline", "old.json")
    assert cpu.json(*now, status=1)["gate"]["checks"][0]["verdict"] == "incomparable"


def test_an_interval_covers_several_loads(cpu, net):
    result = cpu.result("bench", net, "--iterations", 100)
    low, high = result["latency_ms"]["median_interval"]
    medians = result["repeat_medians_ms"]
    assert (len(medians), result["latency_ms"]["count"]) == (5, 100)
    assert low <= np.mean(medians) - np.std(medians) and np.mean(medians) + np.std(medians) <= high
    for result in cpu.json("compare", net, net, "--max-time", "3s")["results"]:
        assert len(result["repeat_medians_ms"]) >= 3


def test_no_secret_and_no_home_leaves(cpu, net):
    home = Path("home/someone").absolute()
    home.mkdir(parents=True)
    model = net.rename(home / "net.onnx")
    worker = f"env DB_PASSWORD=hunter2 URL=ssh://me:hunter2@board {BUILD}/bin/trtdyno worker"
    files = {"json": "r.json", "html": "r.html", "csv": "r.csv", "markdown": "r.md", "log": "r.log"}
    outputs = [f"--{option}={name}" for option, name in files.items()]
    done = cpu("bench", model, *BRIEFLY, "--worker", worker, *outputs, env={"HOME": str(home)})
    assert "hunter2" not in done.stdout + done.stderr
    for name in files.values():
        text = Path(name).read_text()
        assert "hunter2" not in text and str(home) not in text
    assert json.loads(Path("r.json").read_text())["results"][0]["model"]["path"] == "~/net.onnx"

    flag = "--trtexec-arg=--remoteAutoTuningConfig=ssh://me:hunter2@board?path=/bin"
    cpu("bench", model, "--backend=trtexec", "--trtexec=absent", flag, "--json=f.json", status=3)
    assert "ssh://me:***@board" in Path("f.json").read_text()


def test_a_manifest_hides_the_home_and_the_cache_is_private(rtx, net):
    home = {"HOME": str(Path.cwd())}
    rtx("build", net.absolute(), "-o", "m.engine", env=home)
    assert str(Path.cwd()) not in Path("m.engine.json").read_text()
    assert Path("cache/trtdyno/engines").stat().st_mode & 0o077 == 0


def test_python_gives_the_command_lines_warnings(trtdyno, net, caplog):
    with caplog.at_level(logging.WARNING, "trtdyno"):
        trtdyno.bench(net, backend="ort-cpu", latency_limit="p50:0.001us", iterations=100)
    assert "meets --latency-limit" in caplog.text


def test_a_queue_that_grows_meets_no_limit(cpu, net):
    options = ("--rate", "200,9000000", "--latency-limit", "p50:5s", "--iterations", 60)
    document = cpu.json("bench", net, *options)
    assert [result["latency_limit"]["met"] for result in document["results"]] == [True, False]


def test_a_slow_rate_keeps_to_its_time(cpu, net):
    result = cpu.result("bench", net, "--rate", 2, "--duration", "1s", "--warmup", 0)
    assert result["latency_ms"]["count"] == 2
    assert result["throughput"]["inferences_per_s"] == pytest.approx(2, rel=0.05)
    start = time.monotonic()
    cpu("bench", net, "--rate", 0.02, "--max-time", "1s")
    assert time.monotonic() - start < 40


def test_the_seed_sets_the_arrivals(cpu, net):
    def rate(seed):
        options = ("--rate", 100, "--poisson", "--iterations", 3, "--warmup", 0, "--seed", seed)
        return cpu.result("bench", net, *options)["throughput"]["inferences_per_s"]

    rates = [rate(seed) for seed in range(4)]
    assert max(rates) > 1.5 * min(rates)


def test_our_trtexec_invents_no_calibration(cpu, net):
    done = cpu("trtexec", f"--onnx={net}", "--int8", "--calib=typo.cache", status=1)
    assert "FAILED" in done.stdout and not Path("typo.cache").exists()


def test_a_name_of_the_other_kind_is_refused(rtx, net):
    assert "trtdyno build" in rtx.error("convert", net, "--precision", "fp16", "-o", "m.engine")
    assert "trtdyno convert" in rtx.error("build", net, "-o", "m.onnx")
    assert [path.name for path in Path().iterdir()] == ["net.onnx"]
