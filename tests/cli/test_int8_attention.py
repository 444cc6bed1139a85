"""Where attention's two products get Q/DQ."""

import numpy as np
import onnx
import pytest
from converted import normal
from support import save_model
from test_real_models import use_release_for_int8

INT8 = ("fp32+int8", "--calib", "calib.npz")
SOFTMAXES = {
    "plain": "p = Softmax<axis=-1>(scores)",
    "scaled": "s = Mul(scores, one)  p = Softmax<axis=-1>(s)",
    "raised": """sizes = Shape(scores)  rows = Flatten<axis=3>(scores)
        s = Softmax<axis=-1>(rows)  p = Reshape(s, sizes)""",
    "guarded": "s = Softmax<axis=-1>(scores)  bad = IsNaN(s)  p = Where(bad, zero, s)",
}


def attention(tokens=32, declared=None, softmax="plain", outlier=1, loudness=1):
    """With two heads of 32. The last 8 tokens are padding, of the given loudness."""
    declared = declared or tokens
    text = f"""(float[n,{declared},64] x, int64[n,{declared}] attention_mask)
        => (float[n,{declared},2,32] z) {{
        q0 = MatMul(x, wq)  q1 = Reshape(q0, heads)  q = Transpose<perm=[0,2,1,3]>(q1)
        k0 = MatMul(x, wk)  k1 = Reshape(k0, heads)  k = Transpose<perm=[0,2,3,1]>(k1)
        v0 = MatMul(x, wv)  v1 = Reshape(v0, heads)  v = Transpose<perm=[0,2,1,3]>(v1)
        scores = MatMul(q, k)  {SOFTMAXES[softmax]}  y = MatMul(p, v)
        z = Transpose<perm=[0,2,1,3]>(y)
    }}"""
    x, mask = normal(40, tokens, 64), np.ones((40, tokens), "i8")
    x[:, -8:] *= loudness
    mask[:, -8:] = 0
    np.savez("calib.npz", x=x, attention_mask=mask)
    gains = np.float32([outlier] + [1] * 63)
    weights = {"wq": normal(64, 64, scale=0.08) / gains, "wk": normal(64, 64, scale=0.08) * gains}
    weights |= {"wv": normal(64, 64, scale=0.1), "heads": np.int64([0, 0, 2, 32])}
    return save_model("m.onnx", text, weights | {"one": np.float32(1), "zero": np.float32(0)})


def scales(graph):
    return [graph.scale(node, place) for node in ("scores", "y") for place in (0, 1)]


@pytest.mark.parametrize("softmax", SOFTMAXES)
@pytest.mark.parametrize("precision", ["fp32+int8", "int8"])
def test_both_products_read_int8(convert, softmax, precision):
    graph = convert(attention(softmax=softmax), precision, *INT8[1:])
    assert None not in scales(graph)
    assert graph.scale("y") == pytest.approx(1 / 127, rel=1e-3)
    assert (graph.report["mac_share"], graph.report["passed"]) == ({"int8": 1}, True)


@pytest.mark.parametrize(("tokens", "declared"), [(37, None), (144, None), (32, "length")])
def test_odd_long_or_free_lengths_are_left_out(convert, tokens, declared):
    graph = convert(attention(tokens, declared), *INT8)
    assert scales(graph) == [None] * 4
    assert "fixed sizes" in graph.kept["scores"]


@pytest.mark.parametrize(
    ("values", "end"),
    [("Identity(v0)", "z = Identity(y)"), ("MatMul(x, w)", "z = Transpose<perm=[0,2,1]>(y)")],
)
def test_attention_with_no_heads_is_left_out(convert, cpu, values, end):
    text = f"""(float[n,32,32] x) => (float[n,32,32] z) {{
        q = MatMul(x, w)  k = Transpose<perm=[0,2,1]>(x)  v0 = MatMul(x, w)  v = {values}
        scores = MatMul(q, k)  p = Softmax<axis=-1>(scores)  y = MatMul(p, v)  {end}
    }}"""
    np.savez("calib.npz", x=normal(40, 32, 32))
    model = save_model("m.onnx", text, {"w": normal(32, 32, scale=0.05)})
    graph = convert(model, *INT8)
    assert (scales(graph), graph.report["passed"]) == ([None] * 4, True)
    assert "needs heads" in graph.kept["y"]
    pinned = ("--precision", *INT8, "--layer-precision", "y_node:int8", "-o", "p.onnx")
    assert "needs heads" in cpu.error("convert", model, *pinned)


def test_a_given_shape_fixes_the_length(convert):
    options = ("--dim", "length=32", "--target", "tensorrt-10.3")
    assert None not in scales(convert(attention(32, "length"), *INT8, *options))


def test_a_pin_on_one_product_holds_for_both(convert):
    graph = convert(attention(), *INT8, "--layer-precision", "scores_node:fp32")
    assert scales(graph) == [None] * 4


def test_padding_sets_no_range(convert):
    graph = convert(attention(loudness=1000), *INT8, "--no-check")
    assert 127 * max(scales(graph)) < 6


def test_attention_is_left_out_where_it_spoils_the_outputs(convert):
    graph = convert(attention(outlier=1000), *INT8)
    assert (scales(graph), graph.report["passed"]) == ([None] * 4, True)
    assert "spoils the outputs" in graph.kept["y"]
    assert graph.scale("v0") is not None


@pytest.mark.parametrize(("release", "tokens"), [("8.5", 37), ("8.5", 32), ("10.3", 37)])
def test_release_8_5_is_said_to_widen_attention(cpu, release, tokens):
    options = ("--precision", *INT8, "--target", f"tensorrt-{release}", "-o", "q.onnx")
    warned = "unfused and in FP32" in cpu("convert", attention(tokens), *options).stderr
    assert warned == ((release, tokens) == ("8.5", 37))


def test_it_is_said_of_attention_after_an_int8_backbone(cpu):
    text = """(float[n,16,20] x) => (float[n,16,20] y) {
        h = Conv(x, w)  k = Transpose<perm=[0,2,1]>(h)
        s = MatMul(h, k)  p = Softmax<axis=-1>(s)  y = MatMul(p, h) }"""
    np.savez("calib.npz", x=normal(40, 16, 20))
    model = save_model("m.onnx", text, {"w": normal(16, 16, 1, scale=0.1)})
    options = ("--precision", *INT8, "--target=tensorrt-8.5", "-o", "q.onnx")
    assert "unfused and in FP32" in cpu("convert", model, *options).stderr


def test_it_is_said_of_one_attention_among_others_in_int8(cpu):
    model = onnx.load(attention())
    twin = onnx.compose.add_prefix(model, "twin_", rename_inputs=False).graph
    for field in ("node", "initializer", "output"):
        getattr(model.graph, field).extend(getattr(twin, field))
    onnx.save(model, "m.onnx")
    command = ("convert", "m.onnx", "--precision", *INT8, "--target=tensorrt-8.5", "-o", "q.onnx")
    assert "unfused and in FP32" not in cpu(*command).stderr
    assert "unfused and in FP32" in cpu(*command, "--layer-precision=twin_y_node:fp32").stderr


@pytest.mark.parametrize("softmax", SOFTMAXES)
def test_tensorrt_rtx_builds_it(rtx, softmax):
    use_release_for_int8(rtx)
    options = ("--precision", "int8", *INT8[1:], "--dim", "length=32", "--target-gpu", "sm120")
    result = rtx.result("build", attention(32, "length", softmax), "-o", "m.engine", *options)
    assert result["precision"]["conversion"]["mac_share"] == {"int8": 1}
