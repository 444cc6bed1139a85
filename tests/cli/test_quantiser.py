"""What INT8 and INT4 do for transformers, gated networks and detectors."""

import json
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from converted import normal
from support import save_model, shared_data
from test_real_models import use_release_for_int8

INT8 = ("fp32+int8", "--calib", "calib.npy")
LOUD = np.float32([200, 80] + [1] * 62)
NORMS = {
    "operator": "h = LayerNormalization(x, gain, bias)",
    "spelled out": "s = Mul(x, gain)  h = Add(bias, s)",
}


def outputs_of(path, **inputs):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(path, options).run(None, inputs)[0]


def error_on(**inputs):
    found, expected = outputs_of("out.onnx", **inputs), outputs_of("m.onnx", **inputs)
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


def projections(norm, tail="y = Add(q, k)"):
    weights = {name: normal(64, 64, scale=0.1) / LOUD[:, None] for name in ("wq", "wk")}
    weights |= {"gain": LOUD, "bias": normal(64, scale=0.1) * LOUD}
    np.save("calib.npy", normal(64, 8, 64))
    body = f"{norm}  q = MatMul(h, wq)  k = MatMul(h, wk)  {tail}"
    return save_model(
        "m.onnx", f"(float[n,8,64] x) => (float[n,8,64] y) {{ {body} }}", weights, opset=17
    )


@pytest.mark.parametrize("norm", NORMS.values(), ids=NORMS)
def test_outliers_move_into_the_weights_through_the_norm(convert, norm):
    graph = convert(projections(norm), *INT8)
    assert graph.count("Mul") == norm.count("Mul")
    assert graph.report["mac_share"] == {"int8": 1}
    assert error_on(x=normal(8, 8, 64)) < 0.03


def test_a_residual_keeps_the_value_as_it_was(convert):
    tail = "both = Add(q, k)  quiet = Div(h, gain)  y = Add(both, quiet)"
    assert convert(projections(NORMS["operator"], tail), *INT8).count("Mul") == 1
    assert error_on(x=normal(8, 8, 64)) < 0.03


def test_release_8_5_is_not_said_to_widen_a_model_with_no_attention(cpu):
    options = ("--precision", *INT8, "--target", "tensorrt-8.5", "-o", "q.onnx")
    assert "unfused" not in cpu("convert", projections(NORMS["operator"]), *options).stderr


def test_a_file_for_release_8_has_its_rest_in_fp32(convert, cpu):
    model, options = (
        projections(NORMS["operator"]),
        ("--calib", "calib.npy", "--target", "tensorrt-8.5"),
    )
    assert set(convert(model, "int8", *options).report["nodes"]) == {"int8", "fp32"}
    command = ("convert", model, *options, "-o", "x.onnx", "--precision")
    assert "Q/DQ only on FP32" in cpu.error(*command, "fp16+int8")
    assert "has no BF16, FP8" in cpu.error(*command, "fp8")


def test_stored_ranges_bring_the_smoothing_back(convert):
    command = (projections(NORMS["operator"]), "fp32+int8", "--calib-cache", "ranges.json")
    first = convert(*command, "--calib", "calib.npy").constants
    assert list(json.loads(Path("ranges.json").read_text())["smoothing"]) == ["h"]
    again = convert(*command).constants
    assert all(np.array_equal(again[name], value) for name, value in first.items())


@pytest.mark.parametrize("flat", [False, True])
def test_padding_never_enters_the_statistics(convert, flat):
    rows = "to = Constant<value_ints=[-1,16]>()  h = Reshape(x, to)" if flat else "h = Relu(x)"
    shape = "m,16" if flat else "n,8,16"
    text = f"""(float[n,8,16] x, int64[n,8] attention_mask) => (float[{shape}] y)
        {{ {rows}  y = MatMul(h, w) }}"""
    x, mask = normal(40, 8, 16), np.tile([1, 1, 1, 1, 1, 0, 0, 0], (40, 1))
    x[:, 5:] *= 1000
    np.savez("calib.npz", x=x, attention_mask=mask)
    model = save_model("m.onnx", text, {"w": normal(16, 16)})
    graph = convert(model, "fp32+int8", "--calib", "calib.npz", "--no-check")
    assert 127 * graph.scale("y") < 6


def test_no_gain_parts_a_gate_from_a_depthwise_convolution(convert):
    weights = {
        "w1": normal(64, 16, 1, 1, scale=0.25) * LOUD[:, None, None, None],
        "w2": normal(64, 1, 3, 3) / LOUD[:, None, None, None],
    }
    text = """(float[n,16,8,8] x) => (float[n,64,6,6] y) {
        c = Conv(x, w1)  s = Sigmoid(c)  a = Mul(c, s)  y = Conv<group=64>(a, w2)
    }"""
    np.save("calib.npy", normal(64, 16, 8, 8))
    graph = convert(save_model("m.onnx", text, weights), *INT8)
    assert graph.count("Mul") == 1
    assert "drown" in graph.kept["y"]
    assert error_on(x=normal(8, 16, 8, 8)) < 0.04


def excited(mean="GlobalAveragePool"):
    text = f"""(float[n,32,18,18] x) => (float[n,32,16,16] y) {{
        c = Conv<group=32>(x, w1)  s = Sigmoid(c)  a = Mul(c, s)
        mean = {mean}(a)  e = Conv(mean, w2)  gate = Sigmoid(e)
        scaled = Mul(gate, a)  y = Conv(scaled, w3)
    }}"""
    weights = {name: normal(32, 32, 1, 1, scale=0.2) for name in ("w2", "w3")}
    np.save("calib.npy", normal(40, 32, 18, 18) * (1 + normal(40, 32, 1, 1, scale=0.3)))
    return save_model("m.onnx", text, weights | {"w1": normal(32, 1, 3, 3, scale=0.3)})


@pytest.mark.parametrize("mean", ["GlobalAveragePool", "ReduceMean<axes=[2,3]>"])
def test_squeeze_and_excitation_reads_only_int8(convert, mean):
    graph = convert(excited(mean), *INT8)
    assert graph.scale("mean") == graph.scale("scaled", 1) > 0
    assert 127 * graph.scale("scaled", 0) <= 1
    assert error_on(x=normal(8, 32, 18, 18)) < 0.06


def test_squeeze_and_excitation_follows_a_convolution_that_is_left_out(convert):
    graph = convert(excited(), *INT8, "--layer-precision", "c_node:fp32")
    assert (graph.scale("mean"), graph.scale("scaled", 0), graph.scale("scaled", 1)) == (None,) * 3


@pytest.mark.parametrize("layer", ["y = Gemm(x, w, b)", "p = MatMul(x, w)  y = Add(p, b)"])
def test_the_bias_takes_back_what_rounding_the_weights_shifts(convert, layer):
    weights = np.full((64, 8), 0.0039, "f")
    weights[0] = 1
    np.save("calib.npy", 1 + normal(256, 64, scale=0.1))
    text = f"(float[n,64] x) => (float[n,8] z) {{ {layer}  z = Relu(y) }}"
    convert(save_model("m.onnx", text, {"w": weights, "b": normal(8, scale=0.1)}), *INT8)
    # Uncorrected, the 63 small weights would vanish, and with them a fifth of the output.
    assert error_on(x=1 + normal(8, 64, scale=0.1)) < 0.02


def detector():
    def gated(name, source, weights):
        gate = f"{name}s = Sigmoid({name}c)  {name} = Mul({name}c, {name}s)"
        return f"{name}c = Conv({source}, {weights})  {gate}"

    text = f"""(float[n,32,8,8] x) => (float[n,1,16,16] boxes, float[n,1,16,16] scores) {{
        {gated("a", "x", "w1")}  left, right = Split<axis=1>(a)
        {gated("b", "right", "w2")}  sum = Add(b, right)  all = Concat<axis=1>(left, right, sum)
        large = Resize<mode="nearest">(all, , twice)
        {gated("c", "large", "w3")}  boxes = Conv(c, w4)  scores = Conv(c, w5)
    }}"""
    shapes = {"w1": (32, 32), "w2": (16, 16), "w3": (32, 48), "w4": (1, 32), "w5": (1, 32)}
    weights = {name: normal(*shape, 1, 1, scale=0.2) for name, shape in shapes.items()}
    np.save("calib.npy", normal(40, 32, 8, 8))
    return save_model("m.onnx", text, weights | {"twice": np.float32([1, 1, 2, 2])})


def test_a_detectors_neck_has_one_scale_and_its_head_none(convert):
    graph = convert(detector(), *INT8)
    shared = [("left", 0), ("bc", 0), ("sum", 1), ("all", 0), ("all", 2), ("large", 0), ("cc", 0)]
    assert {float(graph.scale(*place)) for place in shared} == {float(graph.scale("cc"))}
    assert graph.scale("sum", 0) is not None
    assert sorted(graph.kept) == ["boxes", "scores"]
    assert graph.report["mac_share"]["fp32"] == pytest.approx(64 * 4 / (1280 + 1600 * 4))
    noises = [layer["noise"] for layer in graph.report["sensitive"]]
    assert noises == sorted(noises, reverse=True)
    assert 0.003 < noises[-1] < noises[0] < 0.1


HEADS = {
    "yolox": ("p = Sigmoid(scores)  y = Concat<axis=1>(boxes, p)", ["boxes"]),
    "joined and split again": (
        """both = Concat<axis=1>(boxes, scores)  rows = Reshape(both, flat)
        parts = Constant<value=int64[2] {4, 2}>()
        sides, logits = Split<axis=1>(rows, parts)  p = Sigmoid(logits)
        all = Concat<axis=1>(sides, p)  y = Reshape(all, grid)""",
        ["boxes"],
    ),
    "all under a sigmoid": (
        "both = Concat<axis=1>(boxes, scores)  y = Sigmoid(both)",
        ["boxes", "scores"],
    ),
    "no sigmoid": ("y = Concat<axis=1>(boxes, scores)", ["boxes", "scores"]),
}


@pytest.mark.parametrize("head", HEADS)
def test_only_a_heads_own_branch_of_scores_is_quantised(convert, head):
    end, kept = HEADS[head]
    text = f"""(float[n,64,8,8] x) => (float[n,6,8,8] y) {{ a = Conv(x, w1)  ar = Relu(a)
        b = Conv(x, w2)  br = Relu(b)  boxes = Conv(ar, w3)  scores = Conv(br, w4)  {end} }}"""
    filters = {"w1": 64, "w2": 64, "w3": 4, "w4": 2}
    weights = {name: normal(count, 64, 1, 1, scale=0.1) for name, count in filters.items()}
    shapes = {"flat": [0, 6, 64], "grid": [0, 6, 8, 8]}
    weights |= {name: np.int64(shape) for name, shape in shapes.items()}
    np.save("calib.npy", normal(40, 64, 8, 8))
    assert sorted(convert(save_model("m.onnx", text, weights), *INT8).kept) == kept


@pytest.mark.parametrize(
    ("pins", "filters", "kept"),
    [
        ([], 256, []),
        (["second_node:fp32"], 256, ["first", "second"]),
        (["second_node:fp32", "first_node:int8"], 256, ["second"]),
        (["third_node:fp32"], 256, ["third"]),
        (["second_node:fp32"], 64, ["second"]),
    ],
    ids=["all", "alone", "pinned", "not alone", "too little would stay"],
)
def test_a_first_convolution_is_not_quantised_alone(convert, pins, filters, kept):
    text = f"""(float[n,3,8,8] x) => (float[n,{filters},8,8] third) {{
        first = Conv<pads=[1,1,1,1]>(x, w1)  gate = Sigmoid(first)  a = Mul(first, gate)
        second = Conv<group=16>(a, w2)  third = Conv(second, w3) }}"""
    weights = {
        "w1": normal(16, 3, 3, 3),
        "w2": normal(16, 1, 1, 1),
        "w3": normal(filters, 16, 1, 1),
    }
    np.save("calib.npy", normal(40, 3, 8, 8))
    pinned = [f"--layer-precision={pin}" for pin in pins]
    assert sorted(convert(save_model("m.onnx", text, weights), *INT8, *pinned).kept) == kept


def frozen_block(tail="", outputs=""):
    text = f"""(float[n,16,8,8] x) => (float[n,16,8,8] y{outputs}) {{
        first = Conv(x, w1)  scaled = Mul(first, gain)  normed = Add(shift, scaled)
        sum = Add(normed, x)  a = Relu(sum)  y = Conv(a, w2)  {tail} }}"""
    weights = {name: normal(16, 16, 1, 1, scale=0.25) for name in ("w1", "w2")}
    np.save("calib.npy", normal(40, 16, 8, 8))
    return save_model(
        "m.onnx", text, weights | {"gain": normal(1, 16, 1, 1), "shift": normal(16, 1, 1)}
    )


def test_a_frozen_norm_goes_into_its_convolution_so_that_the_shortcut_is_quantised(convert):
    graph = convert(frozen_block(), *INT8)
    assert (graph.count("Mul"), graph.count("Add")) == (0, 1)
    assert graph.scale("first", 1).shape == (16,)
    assert graph.scale("sum", 1) is not None
    assert error_on(x=normal(8, 16, 8, 8)) < 0.03


@pytest.mark.parametrize(
    "tail, outputs, options",
    [
        ("z = Neg(first)", ", float[n,16,8,8] z", INT8),
        ("", ", float[n,16,8,8] first", INT8),
        ("", "", (*INT8, "--layer-precision=scaled_node:fp32")),
        ("", "", (*INT8, "--rewrite=none")),
        ("", "", ("fp16",)),
    ],
    ids=["read twice", "an output", "pinned", "no rewriting", "not quantised"],
)
def test_a_frozen_norm_stays(convert, tail, outputs, options):
    assert convert(frozen_block(tail, outputs), *options).count("Mul") == 1


def test_a_frozen_norm_leaves_quantised_weights_as_they_are(cpu):
    text = """(float[n,4,8,8] x) => (float[n,4,8,8] y) { q = QuantizeLinear(x, s, z)
        d = DequantizeLinear(q, s, z)  w = DequantizeLinear(levels, s, z)
        c = Conv(d, w)  y = Mul(c, gain) }"""
    weights = {"s": np.float32(0.03), "z": np.int8(0), "gain": normal(4, 1, 1)}
    model = save_model("m.onnx", text, weights | {"levels": np.ones((4, 4, 1, 1), "i1")})
    cpu("convert", model, "--precision=int8", "-o", "out.onnx")
    operators = [node.op_type for node in onnx.load("out.onnx").graph.node]
    assert (operators.count("DequantizeLinear"), operators.count("Mul")) == (2, 1)


def test_the_estimated_noise_is_the_measured_one(convert):
    np.save("calib.npy", normal(256, 64))
    text = "(float[n,64] x) => (float[n,64] y) { y = MatMul(x, w) }"
    graph = convert(save_model("m.onnx", text, {"w": normal(64, 64)}), *INT8)
    assert graph.report["sensitive"][0]["noise"] == pytest.approx(error_on(x=normal(256, 64)), 0.2)


def test_a_deconvolution_has_a_scale_for_each_output_channel(convert):
    np.save("calib.npy", normal(40, 8, 4, 4))
    text = "(float[n,8,4,4] x) => (float[n,6,8,8] y) { y = ConvTranspose<strides=[2,2]>(x, w) }"
    graph = convert(save_model("m.onnx", text, {"w": normal(8, 6, 2, 2)}), *INT8)
    assert graph.scale("y", 1).shape == (6,)
    assert error_on(x=normal(8, 8, 4, 4)) < 0.03


SUBGRAPHS = {
    "if": """peak = ReduceMax<keepdims=0>(x)  always = Greater(peak, zero)
        y = If(always) <
            then_branch = g1 () => (float[n,16] a) { r = Relu(x)  a = MatMul(r, w) },
            else_branch = g2 () => (float[n,16] b) { m = Neg(x)  b = MatMul(m, w) }>""",
    "loop": """turns = Constant<value=int64 {3}>()
        start = Constant<value=bool {1}>()
        y = Loop(turns, start, x) <
            body = g (int64 i, bool go, float[n,16] s) => (bool on, float[n,16] t) {
            on = Identity(go)  p = MatMul(s, w)  t = Tanh(p)
        }>""",
}


def with_subgraph(kind):
    np.save("calib.npy", normal(40, 16))
    text = f"(float[n,16] x) => (float[n,16] y) {{ {SUBGRAPHS[kind]} }}"
    return save_model("m.onnx", text, {"w": normal(16, 16, scale=0.25), "zero": np.float32(0)})


@pytest.mark.parametrize("precision", ["fp32+int8", "int8"])
@pytest.mark.parametrize("kind", SUBGRAPHS)
def test_layers_inside_subgraphs_are_quantised(convert, kind, precision):
    graph = convert(with_subgraph(kind), precision, "--calib", "calib.npy")
    assert (graph.report["nodes"]["int8"], graph.report["passed"]) == (1, True)
    assert kind != "if" or "its input has no calibrated range" in graph.kept.values()


def decoder_layer(depth=128):
    text = f"""(float[n,{depth}] x) => (float[n,8] y) {{
        h = MatMul(x, w1)  r = Relu(h)  g = Gemm<transB=1>(r, w2)  t = Tanh(g)  y = MatMul(t, w3)
    }}"""
    shapes = {"w1": (depth, 96), "w2": (64, 96), "w3": (64, 8)}
    np.save("calib.npy", normal(40, depth))
    weights = {name: normal(*shape, scale=0.1) for name, shape in shapes.items()}
    return save_model("m.onnx", text, weights)


@pytest.mark.parametrize("data", [(), ("--calib", "calib.npy")])
def test_int4_is_in_blocks_of_the_depth(convert, data):
    graph = convert(decoder_layer(), "fp32+int4", *data)
    assert (graph.report["opset"], graph.count("QuantizeLinear")) == (21, 0)
    assert (graph.scale("h", 1).shape, graph.scale("g", 1).shape) == ((2, 96), (64, 3))
    assert sum(one.data_type == onnx.TensorProto.INT4 for one in graph.model.graph.initializer) == 2
    assert "last layer" in graph.kept["y"]
    assert 0.05 < error_on(x=normal(64, 128)) < 0.2


def test_a_layer_that_overflows_in_fp16_is_not_in_int4(convert):
    text = """(float[n,64] x) => (float[n,64] y) { a = MatMul(x, w)  b = MatMul(a, loud)
        c = Div(b, large)  y = MatMul(c, w) }"""
    weights = {"w": normal(64, 64), "loud": normal(64, 64, scale=3000), "large": np.float32(1e5)}
    np.save("calib.npy", normal(32, 64))
    graph = convert(save_model("m.onnx", text, weights), "int4", "--calib", "calib.npy")
    assert (graph.report["nodes"]["int4"], graph.count("DequantizeLinear")) == (1, 1)


def test_int4_says_what_it_cannot_do(convert, cpu):
    assert "divides its depth" in convert(decoder_layer(40), "int4").kept["h"]
    command = ("convert", "-o", "x.onnx", "--precision")
    assert "multiple of 32" in cpu.error(*command, "int4", detector())
    assert "INT8 or FP8" in cpu.error(
        *command, "int4", decoder_layer(), "--calib", "calib.npy", "--calib-method", "minmax"
    )
    assert "keep one" in cpu.error(*command, "int4+int8", "m.onnx", "--calib", "calib.npy")
    assert "has no Q/DQ" in cpu.error(*command, "int4", "out.onnx")


@pytest.mark.parametrize(
    ("make", "precision"),
    [
        (detector, "int8"),
        (excited, "int8"),
        (lambda: projections(NORMS["operator"]), "int8"),
        (lambda: with_subgraph("if"), "int8"),
        (lambda: with_subgraph("loop"), "int8"),
        (decoder_layer, "int4"),
    ],
)
def test_tensorrt_rtx_builds_it(rtx, make, precision):
    use_release_for_int8(rtx)
    options = ("--precision", precision, "--calib", "calib.npy", "--target-gpu", "sm120")
    result = rtx.result("build", make(), "-o", "m.engine", *options)
    assert result["precision"]["conversion"]["nodes"][precision] > 0


def test_yolox_nano_keeps_its_ap(convert, cpu):
    coco, model = shared_data("coco-val2017"), shared_data("detectors/yolox_nano.onnx")
    graph = convert(model, "fp32+int8", "--calib", coco / "calib", "--decode", "yolox")
    assert graph.report["mac_share"]["int8"] > 0.8
    data = ("--data", coco / "images", "--labels", coco / "instances.json", "--decode", "yolox")
    assert cpu.result("eval", "out.onnx", *data)["task"]["value"] > 0.3198 - 0.015


def test_a_channel_that_was_quiet_by_chance_is_not_clipped_later(convert):
    def sparse(count, channels):
        x = normal(count, 8, 256, scale=0.1)
        x[np.arange(count), 0, channels] = 8
        return x

    np.save("calib.npy", sparse(64, np.arange(64)))
    text = "(float[n,8,256] x) => (float[n,8,64] y) { y = MatMul(x, w) }"
    convert(save_model("m.onnx", text, {"w": normal(256, 64)}), *INT8)
    assert error_on(x=sparse(16, 100 + np.arange(16))) < 0.12
