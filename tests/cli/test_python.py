"""The Python API."""

import json
import math
import os
import signal
import sys
import threading
import time
from pathlib import Path

import numpy as np
import onnx
import pytest
from converted import normal
from support import BUILD, children_of, resident_kib, save_model, wait_for

sys.path.insert(0, str(BUILD / "python"))
trtdyno = pytest.importorskip("trtdyno")

BRIEFLY = {"warmup": 1, "iterations": 12}


@pytest.fixture(autouse=True)
def on_the_cpu(monkeypatch, tmp_path):
    monkeypatch.setenv("TRTDYNO_BACKEND", "ort-cpu")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def test_a_model_is_a_path_bytes_or_a_proto(net):
    forms = (net, str(net), net.read_bytes(), onnx.load(net), trtdyno.Model(net))
    results = [trtdyno.bench(model, shape={"x": (2, 3, 16, 16)}, **BRIEFLY) for model in forms]
    assert len({result.model.hash for result in results}) == 1
    result = results[0]
    assert (result.batch, result.latency_ms.count, result.energy) == (2, 12, None)
    assert "ms median" in str(result)
    assert json.loads(result.to_json())["results"][0]["id"] == result["id"] == "net.onnx"
    assert "<svg" in result.to_html()


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"bacth": 2}, "InputError", "batch"),
        ({"json": "out.json"}, "InputError", "json"),
        ({"iterations": [1, 2]}, "InputError", "--iterations"),
        ({"rails": "A"}, "InputError", "--energy"),
        ({"tf32": False}, "InputError", "--no-tf32"),
        ({"library": "none", "backend": "ort-cpu"}, "BackendError", "does not exist"),
    ],
)
def test_no_option_is_ignored(net, options, error, cause):
    with pytest.raises(getattr(trtdyno, error), match=cause):
        trtdyno.bench(net, **options)


def test_the_gil_is_free_and_ctrl_c_stops_the_call(net):
    # A shell's background job starts with the signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    start = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        trtdyno.bench(net, duration="100s")
    assert time.monotonic() - start < 50
    assert trtdyno.bench(net, **BRIEFLY).status == "ok"


def test_the_inferencer_takes_any_layout(net):
    inferencer = trtdyno.Inferencer(net)
    x = normal(4, 3, 16, 16)
    y = inferencer.run(x)["y"]
    assert inferencer.inputs[0].shape == [-1, 3, 16, 16]
    np.testing.assert_array_equal(inferencer.run({"x": np.asfortranarray(x).astype(">f4")})["y"], y)
    np.testing.assert_allclose(inferencer.run(x[::2])["y"], y[::2], rtol=1e-5)
    with pytest.raises(trtdyno.InputError, match="float64"):
        inferencer.run(x.astype("d"))


def test_batches_evaluate_as_a_file_does(net):
    x = normal(50, 3, 16, 16) * normal(50, 3, 1, 1) ** 2
    labels = trtdyno.Inferencer(net).run(x)["y"].argmax(1)
    labels[:10] = (labels[:10] + 1) % 10
    np.savez("set.npz", x=x, labels=labels)
    batches = [(x[at : at + 16], labels[at : at + 16]) for at in range(0, 50, 16)]
    models = (net, (net, {"precision": "int8", "calib": batches}))
    streamed = trtdyno.evaluate(*models, data=iter(batches))
    read = trtdyno.evaluate(*models, data="set.npz")
    assert streamed.results[0].accuracy.top1_correct == 40
    assert streamed.results[1].precision.conversion.calibration_samples == 50
    assert streamed.accuracy_comparisons == read.accuracy_comparisons


def test_convert_check_and_compare(net):
    half, result = trtdyno.convert(net, "fp16")
    assert result.precision.conversion.passed
    assert trtdyno.check(half, against=net, inputs=normal(2, 3, 16, 16)).check.passed
    report = trtdyno.compare((net, {"batch": 512}), net, max_time="5s")
    assert (report.comparisons[0].baseline, report.comparisons[0].verdict) == (
        "net.onnx@batch=512",
        "faster",
    )


def test_callbacks_get_the_live_objects(net):
    pytest.importorskip("tensorrt_rtx")
    seen = []
    engine = trtdyno.build(
        net,
        backend="tensorrt-rtx",
        profile={"x": [(1, 3, 16, 16), (4, 3, 16, 16)]},
        on_network=lambda network: seen.append(network.get_input(0).name),
        on_config=lambda config: seen.append(config.num_optimization_profiles),
    )
    assert (engine.is_engine, seen) == (True, ["x", 1])
    with pytest.raises(ZeroDivisionError):
        trtdyno.build(net, backend="tensorrt-rtx", on_network=lambda network: 1 / 0)


def test_memory_stays_flat_over_a_thousand_trials():
    text = "(float[1,64] x) => (float[1,64] y) { y = MatMul(x, w) }"
    with trtdyno.Benchmarker(isolate=True, threads=1, **BRIEFLY) as benchmarker:
        sizes = []
        for trial in range(1000):
            model = save_model("m.onnx", text, {"w": normal(64, 64)}).read_bytes()
            assert benchmarker.bench(model).status == "ok"
            if trial in (99, 999):
                (worker,) = children_of(os.getpid())
                sizes.append((worker, resident_kib(worker), resident_kib("self")))
    growth = np.subtract(sizes[1], sizes[0])
    assert growth[0] == 0
    assert growth.max() < 4096
    assert not children_of(os.getpid())


LEAKING_WORKER = """
import signal, sys, threading, trtdyno.__main__
from pathlib import Path

def leak():
    signal.sigwait([signal.SIGUSR1])
    sys.leaked = b"x" * (100 << 20)
    Path("leaked").touch()

signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
threading.Thread(target=leak, daemon=True).start()
trtdyno.__main__.main()
"""


def test_a_worker_that_has_grown_starts_again_and_costs_no_trial(net, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(BUILD / "python"))
    command = [sys.executable, "-c", LEAKING_WORKER, "worker"]
    with trtdyno.Benchmarker(worker=command, **BRIEFLY) as benchmarker:
        statuses = [benchmarker.bench(net).status for _ in range(25)]
        (first,) = children_of(os.getpid())
        os.kill(first, signal.SIGUSR1)
        wait_for(Path("leaked").exists)
        statuses += [benchmarker.bench(net).status for _ in range(2)]
        (second,) = children_of(os.getpid())
    assert second != first
    assert set(statuses) == {"ok"}


def test_a_failed_trial_is_a_result_and_each_has_its_log(net):
    benchmarker = trtdyno.Benchmarker(**BRIEFLY)
    assert benchmarker.bench(b"no model").status == "failed"
    assert "needs a GPU" in benchmarker.bench(net, copies=True).error
    result = benchmarker.bench(net, log="trial.log")
    log = Path("trial.log").read_text()
    logged = json.loads(log[log.index('{\n  "format"') :])["results"][0]
    assert logged["latency_ms"]["samples"] == result.latency_ms.samples


def test_modelopts_interface(net):
    benchmark = trtdyno.modelopt.Benchmark(warmup_runs=1, timing_runs=20)
    assert 0 < benchmark(net.read_bytes(), flush_timing_cache=True) < math.inf
    benchmark.set_shapes("x", [1, 3, 16, 16], [8, 3, 16, 16], [9, 3, 16, 16])
    assert benchmark.run(str(net), "logs/a.log") < math.inf
    assert '"batch": 8' in Path("logs/a.log").read_text()
    assert benchmark.run(b"no model") == math.inf
    with pytest.raises(ValueError, match="min <= opt"):
        benchmark.set_shapes("x", [2], [1], [3])


def test_tuning_by_a_metric_of_ones_own(net):
    x = normal(24, 3, 16, 16)
    exact = trtdyno.Inferencer(net).run(x)["y"]
    asked = set()

    def closeness(samples, batches):
        asked.add(tuple(samples))
        return -np.abs(np.concatenate([batch["y"] for batch in batches]) - exact[samples]).max()

    options = {"calib": normal(32, 3, 16, 16), "max_drop": 1e-4, "max_trials": 2}
    tuning = trtdyno.tune(net, "out", data=x, metric=closeness, **options).tuning
    assert (tuning.metric, tuning.winner) == ("custom", "fp32")
    assert tuning.held_out.int8.value > 1e-4
    searched, held_out = map(set, asked)
    assert (len(searched | held_out), searched & held_out) == (24, set())
