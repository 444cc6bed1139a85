"""Inputs as people have them, in every option that takes any."""

from pathlib import Path

import numpy as np
import pytest
from converted import normal
from PIL import Image
from support import BRIEFLY, save_model


def model_of(inputs, first):
    graph = f"({inputs}) => (float[?,4] y) {{ {first} y = MatMul(h, w) }}"
    return save_model("m.onnx", graph, {"w": normal(6, 4)})


def save_folder(runs):
    Path("set").mkdir()
    for at, run in enumerate(runs):
        np.savez(f"set/{at}.npz", **run) if isinstance(run, dict) else np.save(f"set/{at}.npy", run)
    return "set"


def save_file(**arrays):
    np.savez("set.npz", **arrays)
    return "set.npz"


PAIR = ("float[n,6] a, float[n,6] b", "h = Add(a, b)")
TOKENS = ("float[n,t,6] x", "h = ReduceMean<axes=[1], keepdims=0>(x)")
FORMS = {
    "folder of npz": (
        *PAIR,
        lambda: save_folder({"a": normal(1, 6), "b": normal(1, 6)} for _ in range(12)),
    ),
    "folder of npy": ("float[n,6] h", "", lambda: save_folder(normal(1, 6) for _ in range(12))),
    "no batch axis": ("float[1,6] h", "", lambda: save_folder(normal(6) for _ in range(12))),
    "other lengths": (*TOKENS, lambda: save_folder(normal(1, 2 + at, 6) for at in range(12))),
    "two fixed batches": (
        "float[3,6] a, float[1,6] b",
        "h = Add(a, b)",
        lambda: save_file(a=normal(36, 6), b=normal(12, 6)),
    ),
    "stacked runs": (
        "float[2,6] a, float[2,6] b",
        "h = Sub(a, b)",
        lambda: save_file(a=normal(12, 2, 6), b=normal(12, 2, 6)),
    ),
    "a state and a scalar": (
        "float[n,6] x, float[2,n,6] state, float gain",
        "past = ReduceMean<axes=[0], keepdims=0>(state) loud = Mul(x, gain) h = Add(loud, past)",
        lambda: save_file(x=normal(12, 1, 6), state=normal(12, 2, 1, 6), gain=normal(12)),
    ),
    "one scalar for all": (
        "float[1,6] x, float gain",
        "h = Mul(x, gain)",
        lambda: save_file(x=normal(12, 6), gain=np.float32(2)),
    ),
    "extras, float64 and Fortran's order": (
        "float[1,6] a, float[1,6] b",
        "h = Add(a, b)",
        lambda: save_file(
            a=np.asfortranarray(normal(12, 6), "f8"),
            b=normal(12, 6).astype(">f4"),
            names=np.array(["one", "two"]),
            weights=np.arange(3),
        ),
    ),
}  # fmt: skip


@pytest.mark.parametrize("form", FORMS)
def test_every_form_serves_every_option(cpu, convert, form):
    inputs, first, save = FORMS[form]
    model, source = model_of(inputs, first), save()
    narrow = convert(model, "fp32+int8", "--calib", source)
    assert (narrow.report["calibration_samples"], narrow.report["passed"]) == (12, True)
    by_data, by_input = (
        cpu.result("check", "out.onnx", option, source)["check"] for option in ("--data", "--input")
    )
    assert by_data["iterations"] == by_input["iterations"] == 12
    assert by_data["outputs"][0]["mean_error"] == by_input["outputs"][0]["mean_error"] > 0
    assert cpu.result("bench", model, "--data", source, *BRIEFLY)["input_sets"] == 12


def test_the_pieces_of_an_array_are_the_right_ones(cpu):
    from polygraphy.comparator import RunResults

    save_model("m.onnx", "(float[2,3] a, float b) => (float[2,3] y) { y = Mul(a, b) }")
    a = np.asfortranarray(normal(11, 2, 3))
    np.savez("set.npz", a=a, b=np.arange(11.0))
    save_folder({"a": a[at], "b": np.float32(at)} for at in range(11))
    for source in ("set.npz", "set"):
        cpu("run", "m.onnx", "--input", source, "-o", "y.json")
        outputs = [iteration["y"] for iteration in RunResults.load("y.json")[0][1]]
        np.testing.assert_array_equal(outputs, a * np.arange(11, dtype="f")[:, None, None])


def test_a_file_that_lacks_an_input_says_so(cpu):
    model = model_of(*PAIR)
    np.savez("a.npz", a=normal(4, 6))
    np.savez("typo.npz", a=normal(4, 6), bee=normal(4, 6))
    half = ("convert", model, "--precision", "fp16", "-o", "o.onnx", "--calib", "a.npz")
    assert 'nothing for the input "b"' in cpu.error(*half)
    assert 'nothing for the input "b"' in cpu.error("check", model, "--data", "a.npz")
    assert 'nothing for the input "b"' in cpu("run", model, "--input", "a.npz").stderr
    assert "bee" in cpu.error("run", model, "--input", "typo.npz")
    np.save("b.npy", normal(1, 6))
    assert not cpu.result(*half, "--input", "b=b.npy")["precision"]["check"]["generated"]
    assert cpu.result(*half, "--generated-inputs")["precision"]["check"]["generated"]


def test_an_image_is_an_input(cpu):
    save_model("m.onnx", "(float[1,3,4,4] x) => (float[1,3,4,4] y) { y = Identity(x) }")
    pixels = np.uint8(np.arange(48).reshape(4, 4, 3))
    Image.fromarray(pixels).save("cat.png")
    assert "--preprocess" in cpu.error("run", "m.onnx", "--input", "cat.png")
    options = ("--input", "cat.png", "--preprocess", "stretch", "--pixel-max", 255)
    assert cpu.result("run", "m.onnx", *options, "-o", "y.npy")["preprocessing"]["fit"] == "stretch"
    np.testing.assert_array_equal(np.load("y.npy")[0], pixels.transpose(2, 0, 1))
    assert not cpu.result("check", "m.onnx", *options)["check"]["generated"]


def test_patches_calibrate_an_engine_for_large_frames(rtx):
    graph = "(float[1,16,h,w] x) => (float[1,16,h,w] y) { y = Conv(x, k) }"
    save_model("m.onnx", graph, {"k": normal(16, 16, 1, 1)})
    np.save("patches.npy", normal(32, 16, 8, 8))
    build = ("build", "m.onnx", "--precision", "fp8", "--calib", "patches.npy", "-o", "m.engine")
    for shapes in ("--shape=x:1x16x54x96", "--profile=x:1x16x8x8..1x16x54x96..1x16x54x96"):
        result = rtx.result(*build, shapes, "--target-gpu", "sm120")
        assert result["precision"]["conversion"]["calibration_samples"] == 32


def test_python_batches_may_differ_in_length(trtdyno):
    model = model_of(*TOKENS)
    batches = [{"x": normal(4, 2 + at, 6), "names": ["a", "b", "c", "d"]} for at in range(8)]
    _, result = trtdyno.convert(model, "fp32+int8", calib=batches)
    assert result.precision.check.samples == 32
    assert trtdyno.check(model, data=batches, backend="ort-cpu").check.samples == 32
    timed = trtdyno.bench(model, data=batches, backend="ort-cpu", iterations=32)
    assert timed.input_sets == 32


def test_a_real_set_is_timed_in_turn(cpu):
    graph = """(int64 trips, float[64,64] x) => (float[64,64] y) {
        y = Loop(trips, yes, x) <body = step (int64 i, bool go, float[64,64] a)
            => (bool go, float[64,64] b) { m = MatMul(a, x) b = Tanh(m) }>
    }"""
    save_model("m.onnx", graph, {"yes": np.bool_(True)})
    np.savez("set.npz", trips=np.int64([1, 500]), x=normal(64, 64))
    timed = cpu.result("bench", "m.onnx", "--data", "set.npz", "--warmup", 2, "--iterations", 12)
    first, second = (np.median(timed["latency_ms"]["samples"][at::2]) for at in (0, 1))
    assert max(first, second) > 10 * min(first, second)


def test_lengths_are_the_sequences(cpu):
    graph = """(int64[batch,phonemes] ids, int64[batch] ids_lengths) => (int64[m] y) {
        most = ReduceMax<keepdims=0>(ids_lengths)  y = Range(zero, most, one)
    }"""
    save_model("m.onnx", graph, {"zero": np.int64(0), "one": np.int64(1)})
    timed = cpu.result("bench", "m.onnx", "--shape", "ids:1x37", *BRIEFLY)
    assert timed["outputs"] == [{"name": "y", "dtype": "int64", "shape": [37]}]


DRIVEN = {
    "NonMaxSuppression": "s = Reshape(x, scores) b = Expand(x, boxes) y = NonMaxSuppression(b, s)",
    "NonZero": "r = Relu(x) y = NonZero(r)",
    "ConstantOfShape": "a = Abs(x) n = Cast<to=7>(a) z = ConstantOfShape(n) y = Shape(z)",
}


@pytest.mark.parametrize("operator", DRIVEN)
def test_generated_values_that_decide_the_work_give_no_time(cpu, operator):
    graph = f"(float[4] x) => (int64[] y) {{ {DRIVEN[operator].replace('Abs', 'Softsign')} }}"
    save_model("m.onnx", graph, {"scores": np.int64([1, 1, 4]), "boxes": np.int64([1, 4, 4])})
    for command in (("bench", "m.onnx"), ("compare", "m.onnx", "m.onnx")):
        error = cpu.error(*command)
        assert f'{operator} "' in error and "--input or --data" in error
    np.save("x.npy", np.ones(4, "f"))
    cpu("bench", "m.onnx", "--input", "x.npy", *BRIEFLY)
    cpu("bench", "m.onnx", "--generated-inputs", *BRIEFLY)
    assert "PASSED" in cpu("trtexec", "--onnx=m.onnx", "--duration=0", "--warmUp=0").stdout


def test_the_shapes_that_an_error_suggests_run(cpu):
    graph = """(int64[batch,sequence] ids, int64[batch,total_length] attention_mask,
                int64[batch,past_length] past) => (int64[batch,total_length] y) {
        all = Concat<axis=1>(past, ids)  y = Mul(all, attention_mask)
    }"""
    suggestion = cpu.error("bench", save_model("m.onnx", graph), *BRIEFLY).split("trtdyno ")[-1]
    cpu(*suggestion.split())
