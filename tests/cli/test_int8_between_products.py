"""For TensorRT 8.5, a block with INT8 attention has the form that fuses, and INT8 results."""

from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from converted import normal
from support import save_model
from test_real_models import use_release_for_int8

FOR_8_5 = ("--target", "tensorrt-8.5")
CALIBRATED = ("--calib", "calib.npz")


def samples(tokens):
    mask = np.ones((40, tokens), "i8")
    mask[::2, -8:] = 0
    return {"x": normal(40, tokens, 64), "attention_mask": mask}


def block(tokens=32, keys_of="x"):
    """As PyTorch exports one. A channel of the values and one of the MLP are far the loudest."""
    text = f"""(float[n,{tokens},64] x, int64[n,{tokens}] attention_mask)
        => (float[n,{tokens},64] z) {{
        other = Neg(x)
        q0 = MatMul(x, wq)  q1 = Reshape(q0, heads)  q2 = Transpose<perm=[0,2,1,3]>(q1)
        k0 = MatMul({keys_of}, wk)
        k1 = Reshape(k0, heads)  k2 = Transpose<perm=[0,2,3,1]>(k1)
        v0 = MatMul(x, wv)  v1 = Reshape(v0, heads)  v = Transpose<perm=[0,2,1,3]>(v1)
        q = Mul(q2, root)  k = Mul(k2, root)  scores = MatMul(q, k)
        keys = Reshape(attention_mask, row)  kept = Cast<to=9>(keys)
        mask = Where(kept, zero, lowest)  masked = Add(scores, mask)
        s = Softmax<axis=-1>(masked)  bad = IsNaN(s)  p = Where(bad, zero, s)
        mixed = MatMul(p, v)  sizes = Shape(mixed)  same = Reshape(mixed, sizes)
        turned = Transpose<perm=[0,2,1,3]>(same)  merged = Reshape(turned, width)
        out = MatMul(merged, wo)  y = Add(out, x)
        up = MatMul(y, wu)  shifted = Add(bias, up)  active = Relu(shifted)
        down = MatMul(active, wd)  sum = Add(down, y)  z = MatMul(sum, wq)
    }}"""
    np.savez("calib.npz", **samples(tokens))
    weights = {name: normal(64, 64, scale=0.12) for name in ("wq", "wk", "wv", "wo", "wu", "wd")}
    for made, read, gain in (("wv", "wo", 6), ("wu", "wd", 200)):
        weights[made][:, 0] *= gain
        weights[read][0] /= gain
    shapes = {"heads": [0, 0, 2, 32], "row": [0, 1, 1, -1], "width": [0, 0, 64]}
    numbers = {"root": 32**-0.25, "zero": 0, "lowest": -np.inf, "bias": normal(64)}
    weights |= {name: np.int64(shape) for name, shape in shapes.items()}
    return save_model("m.onnx", text, weights | {k: np.float32(v) for k, v in numbers.items()})


def quantised_values(graph):
    return {node.input[0] for node in graph.nodes.values() if node.op_type == "QuantizeLinear"}


def run(model, inputs):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model, options).run(None, inputs)[0]


@pytest.mark.parametrize("precision", ["fp32+int8", "int8"])
@pytest.mark.parametrize("ranges", [CALIBRATED, ("--timing-only",)])
def test_no_node_stands_between_attention_or_a_result_and_its_q(convert, precision, ranges):
    graph = convert(block(), precision, *ranges, *FOR_8_5)
    values = quantised_values(graph)
    assert values >= {"q2", "k2", "s", "merged", "out", "shifted", "down"}
    assert not values & {"q0", "k0", "v0", "z"}
    assert graph.count("IsNaN") == 0


def test_it_is_about_as_accurate_on_other_samples(convert):
    model, inputs = block(), samples(32)
    exact = run(str(model), inputs)

    def error(*options):
        graph = convert(model, "fp32+int8", *CALIBRATED, *options)
        return np.std(run(graph.model.SerializeToString(), inputs) - exact) / np.std(exact)

    assert error(*FOR_8_5) < 1.5 * error() < 0.06


def test_a_row_that_is_all_masked_stays_finite(convert):
    graph = convert(block(), "fp32+int8", *CALIBRATED, *FOR_8_5)
    inputs = samples(32)
    inputs["attention_mask"][:] = 0
    inputs["x"][1], inputs["attention_mask"][1] = inputs["x"][0], 1
    masked, unmasked, *_ = run(graph.model.SerializeToString(), inputs)
    np.testing.assert_allclose(masked, unmasked, atol=0.2)


def test_cross_attention_keeps_its_guard(convert):
    graph = convert(block(keys_of="other"), "fp32+int8", *CALIBRATED, *FOR_8_5)
    assert "p" in quantised_values(graph)
    assert graph.count("IsNaN") == 1


@pytest.mark.parametrize(
    ("tokens", "options"),
    [
        (32, ()),
        (32, ("--target", "tensorrt-10.3")),
        (37, FOR_8_5),
        (32, (*FOR_8_5, "--layer-precision", "scores_node:fp32")),
    ],
)
def test_elsewhere_the_block_keeps_its_form(convert, tokens, options):
    graph = convert(block(tokens), "fp32+int8", *CALIBRATED, *options)
    assert not quantised_values(graph) & {"q2", "s", "merged", "out", "shifted", "down"}
    assert graph.count("IsNaN") == 1


def test_stored_ranges_give_the_same_graph(convert):
    model, cache = block(), ("--calib-cache", "ranges.json")
    first = convert(model, "fp32+int8", *CALIBRATED, *cache, *FOR_8_5)
    Path("calib.npz").unlink()
    second = convert(model, "fp32+int8", *cache, *FOR_8_5, "--no-check")
    assert second.model.graph == first.model.graph


def test_tensorrt_rtx_builds_it(cpu, rtx):
    cpu("convert", block(), "--precision", "fp32+int8", *CALIBRATED, *FOR_8_5, "-o", "q.onnx")
    use_release_for_int8(rtx)
    rtx("build", "q.onnx", "-o", "m.engine", "--target-gpu", "sm120")
    assert Path("m.engine").stat().st_size > 0
