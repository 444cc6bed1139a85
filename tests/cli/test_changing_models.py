"""A model's file changes, or a command is killed, while the work goes on."""

import itertools
import json
import signal
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from converted import normal
from support import BUILD, ROOT, save_model, wait_for
from test_tune import QUICKLY, journal, residual_net

sys.path.insert(0, str(BUILD / "python"))

PRODUCT = "(float[1,64] x) => (float[1,64] y) { h = MatMul(x, w) y = Add(h, b) }"


def export(path, factor, external=False):
    """y = factor * x + factor. The first is a large weight, and the second lies in the graph."""
    weights = {"w": np.eye(64, dtype="f") * factor, "b": np.float32([factor])}
    model = onnx.load(save_model("plain.onnx", PRODUCT, weights))
    if external:
        large = model.graph.initializer[0]
        Path(f"{path}.weights").write_bytes(large.raw_data)
        onnx.external_data_helper.set_external_data(large, f"{path}.weights")
        large.ClearField("raw_data")
    Path(path).write_bytes(model.SerializeToString())
    return path


@pytest.fixture
def trtdyno(monkeypatch, tmp_path):
    monkeypatch.setenv("TRTDYNO_BACKEND", "ort-cpu")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return pytest.importorskip("trtdyno")


def output_of(trtdyno, model):
    return trtdyno.Inferencer(model).run(np.ones((1, 64), "f"))["y"][0, 0]


def test_a_model_keeps_the_bytes_that_were_hashed(trtdyno):
    model = trtdyno.Model(export("m.onnx", 2))
    before = trtdyno.bench(model, warmup=1, iterations=12).model.hash
    export("m.onnx", 3)
    assert output_of(trtdyno, model) == 4
    assert output_of(trtdyno, trtdyno.convert(model, "fp16")[0]) == 4
    with trtdyno.Benchmarker(isolate=True) as benchmarker:
        assert benchmarker.bench(model, warmup=1, iterations=12).model.hash == before


def test_external_weights_that_changed_are_refused(trtdyno):
    model = trtdyno.Model(export("m.onnx", 2, external=True))
    running = trtdyno.Inferencer(model)
    export("m.onnx", 3, external=True)
    assert running.run(np.ones((1, 64), "f"))["y"][0, 0] == 4
    for use in (trtdyno.Inferencer, lambda m: trtdyno.convert(m, "fp16"), lambda m: m.save("o")):
        with pytest.raises(trtdyno.InputError, match=r"m\.onnx\.weights.* has changed"):
            use(model)
    assert not Path("o").exists()


def test_the_engine_cache_never_gets_new_weights_under_an_old_key(trtdyno):
    pytest.importorskip("tensorrt_rtx")
    model = trtdyno.Model(export("m.onnx", 2, external=True))
    trtdyno.build(model, backend="tensorrt-rtx")
    export("m.onnx", 3, external=True)
    with pytest.raises(trtdyno.InputError, match="has changed"):
        trtdyno.build(model, backend="tensorrt-rtx", fresh=True)


def test_tune_delivers_the_model_that_it_was_given(cpu):
    model = residual_net()
    Path("given.onnx").write_bytes(model.read_bytes())
    with cpu.start("tune", model, *QUICKLY, "--max-error", "5%", "--max-trials", 2) as process:
        wait_for(journal)
        other = onnx.load(model)
        other.graph.initializer[1].raw_data = normal(32, 32, 3, 3).tobytes()
        onnx.save(other, model)
        errors = process.communicate(timeout=120)[1]
    assert process.returncode == 0, errors
    cpu("check", "out/best.onnx", "--against", "given.onnx", "--max-error", "5%")


def test_a_kill_leaves_the_old_pair_or_the_new_one(cpu):
    def convert(factor, **keywords):
        source = export("source.onnx", factor, external=True)
        with cpu.start("convert", source, "--precision=fp16", "-o", "o.onnx", **keywords) as done:
            done.communicate()
        return done.returncode

    np.save("x.npy", np.ones((1, 64), "f"))
    killer = {"LD_PRELOAD": str(ROOT / "build" / "lib" / "libstand_in_kill.so")}
    seen = set()
    for step in itertools.count(1):
        assert convert(2) == 0
        status = convert(3, env=killer | {"KILL_AT": str(step)})
        if Path("o.onnx").exists():
            cpu("run", "o.onnx", "--input", "x.npy", "-o", "y.npy")
            seen.add(np.load("y.npy")[0, 0])
        if status != -signal.SIGKILL:
            break
    assert seen == {4, 6}


def test_a_small_tuning_result_for_a_tiny_model(cpu):
    model = save_model(
        "m.onnx", "(float[n,8] x) => (float[n,8] y) { y = MatMul(x, w) }", {"w": normal(8, 8)}
    )
    for name in ("data", "calib"):
        np.save(name, normal(32, 8))
    cpu("tune", model, *QUICKLY, "--max-error", "5%", "--max-trials", 2)
    for result in json.loads(Path("out/tune.json").read_text())["results"]:
        latency = result["latency_ms"]
        assert len(latency["samples"]) == min(latency["count"], 2000)
    assert Path("out/tune.json").stat().st_size < 1 << 20
