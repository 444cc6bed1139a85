"""What must hold on the model's way and on the data's, whichever command takes them."""

import sys
from pathlib import Path

import numpy as np
import onnx
import onnx.reference
import pytest
from converted import normal
from support import BUILD, save_model

sys.path.insert(0, str(BUILD / "python"))

BRANCHES = """(float[2] x, bool c) => (float[2] y) {
    y = If(c) <
        then_branch = t () => (float[2] out) {
            k = Constant<value = float[2] {2, 2}>()  m = Mul(x, k)  out = Neg(m) },
        else_branch = e () => (float[2] out) {
            k = Constant<value = float[2] {5, 5}>()  m = Mul(x, k)  out = Abs(m) }>
}"""


@pytest.mark.parametrize(("condition", "expected"), [(True, -2), (False, 5)])
def test_branches_may_use_one_name_for_different_values(convert, condition, expected):
    converted = convert(save_model("m.onnx", BRANCHES), "fp16").model
    inputs = {"x": np.ones(2, "f"), "c": np.array(condition)}
    (y,) = onnx.reference.ReferenceEvaluator(converted).run(None, inputs)
    assert y.tolist() == [expected] * 2


def test_inputs_from_python_reach_the_sample_run(monkeypatch):
    trtdyno = pytest.importorskip("trtdyno")
    monkeypatch.setenv("TRTDYNO_BACKEND", "ort-cpu")
    text = "(float[1,4] x) => (float[1,4] y) { big = Mul(x, x) y = Sqrt(big) }"
    inputs = {"x": np.full((1, 4), 1000, "f")}
    _, result = trtdyno.convert(save_model("m.onnx", text), "fp16", inputs=inputs)
    assert "big_node" in [kept.node for kept in result.precision.conversion.kept]


def test_an_input_is_never_taken_for_the_labels(cpu):
    text = "(float[n,4] x, int64[n,1] y) => (float[n,4] s) { f = Cast<to=1>(y) s = Add(x, f) }"
    model = save_model("m.onnx", text)
    labels = np.arange(8) % 4
    arrays = {"x": np.eye(4, dtype="f")[labels], "y": np.zeros((8, 1), "int64")}
    np.savez("set.npz", **arrays, labels=labels)
    assert cpu.result("eval", model, "--data", "set.npz")["accuracy"]["top1_correct"] == 8
    np.savez("set.npz", **arrays)
    assert 'no array "labels"' in cpu.error("eval", model, "--data", "set.npz")
    np.savez("set.npz", **arrays, label=labels, targets=labels)
    assert "label or targets" in cpu.error("eval", model, "--data", "set.npz")


def long_chain(layers, opset):
    """A skip and a shape span it all, and its softmaxes change their form in opset 13."""
    lines = [
        f"p{i} = MatMul(x{i}, w{i % 4}) q{i} = Softmax<axis=1>(p{i}) x{i + 1} = Add(q{i}, x{i})"
        for i in range(layers)
    ]
    text = (
        f"(float[n,2,8] x0) => (float[n,2,8] y, float[n,2,8] x1) {{ size = Shape(x0) "
        f"{' '.join(lines)} s = Add(x{layers}, x0) y = Reshape(s, size) }}"
    )
    weights = {f"w{i}": normal(8, 8, scale=0.05) for i in range(4)}
    return save_model("m.onnx", text, weights, opset=opset)


@pytest.mark.parametrize("precision", ["fp16", "int8"])
def test_a_graph_of_several_segments_converts_as_one(convert, precision):
    model, x = long_chain(200, opset=11), normal(32, 2, 8)
    np.save("calib.npy", x)
    graph = convert(model, precision, "--calib", "calib.npy")
    assert graph.report["passed"]
    assert graph.report["nodes"][precision] >= 200
    runtime = pytest.importorskip("onnxruntime")
    plainly = runtime.SessionOptions()
    plainly.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_DISABLE_ALL
    expected, y = (
        runtime.InferenceSession(path, plainly).run(["y"], {"x0": x})[0]
        for path in (model, "out.onnx")
    )
    assert np.abs(y - expected).max() < 0.05 * np.abs(expected).max()


def test_weights_beside_a_model_stay_beside_it(convert):
    model = onnx.load(
        save_model(
            "m.onnx",
            "(float[1,64] x) => (float[1,64] y) { y = MatMul(x, w) }",
            {"w": normal(64, 64)},
        )
    )
    onnx.save(model, "m.onnx", save_as_external_data=True, location="w.bin")
    assert convert("m.onnx", "fp16").report["passed"]
    assert Path("out.onnx.data").stat().st_size == 64 * 64 * 2
