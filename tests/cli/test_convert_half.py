from pathlib import Path

import numpy as np
import onnx
import onnx.parser
from converted import normal
from onnx import TensorProto
from support import save_model


def test_fp16_casts_only_at_the_inputs_and_outputs(convert, cpu, net):
    graph = convert(net, "fp16")
    assert (graph.count("Cast"), graph.report["nodes"], graph.kept) == (2, {"fp16": 5}, {})
    assert (graph.types["x"], graph.types["r"], graph.types["y"]) == (
        TensorProto.FLOAT,
        TensorProto.FLOAT16,
        TensorProto.FLOAT,
    )
    assert {array.dtype for array in graph.constants.values()} == {np.dtype("f2")}
    assert 0 < graph.report["relative_error"] < 0.01
    cpu("check", "out.onnx", "--against", net)

    graph = convert(net, "fp16", "--convert-io")
    assert (graph.count("Cast"), graph.types["x"], graph.types["y"]) == (
        0,
        TensorProto.FLOAT16,
        TensorProto.FLOAT16,
    )


def test_bf16_raises_the_opset_for_convolutions(convert, net):
    graph = convert(net, "bf16")
    assert (graph.report["opset"], graph.report["nodes"], graph.report["passed"]) == (
        22,
        {"bf16": 5},
        True,
    )


def test_a_mask_stays_in_fp32_up_to_its_softmax(convert, cpu):
    graph = """(float[1,8] x, int64[1,8] mask) => (float[1,8] y) {
        scores = MatMul(x, w)  shown = Cast<to=1>(mask)  hidden = Sub(one, shown)
        bias = Mul(hidden, lowest)  masked = Add(scores, bias)  p = Softmax(masked)
        y = MatMul(p, w)
    }"""
    weights = {"w": normal(8, 8), "one": np.float32(1), "lowest": np.finfo("f").min}
    half = convert(save_model("m.onnx", graph, weights), "fp16")
    assert set(half.kept) == {"bias", "masked", "p"}
    assert half.constants["lowest"] == np.finfo("f").min
    cpu("check", "out.onnx", "--against", "m.onnx", "--value", "mask:1x1x1x0x0x0x0x0")


def test_a_sample_run_finds_what_would_overflow(convert):
    model = save_model(
        "m.onnx",
        "(float[1,8] x) => (float[1,8] y) { a = Exp(x) b = Log(a) c = Relu(b) y = Neg(c) }",
    )
    assert convert(model, "fp16").kept == {}
    np.save("x.npy", np.full((1, 8), 20, "f"))
    graph = convert(model, "fp16", "--input", "x.npy")
    assert set(graph.kept) == {"a", "b"}
    assert "4.85e+08" in graph.kept["a"]

    pinned = convert(model, "fp16", "--input", "x.npy", "--layer-precision", "Exp:fp16", status=1)
    assert pinned.report["passed"] is False


def test_norms_and_long_reductions_stay_in_fp32(convert):
    graph = """(float[2,768] x) => (float[2,1] y) {
        h = Relu(x)  mean = ReduceMean<axes=[1]>(h)  centred = Sub(h, mean)
        squares = Pow(centred, two)  variance = ReduceMean<axes=[1]>(squares)
        padded = Add(variance, epsilon)  root = Sqrt(padded)  normal = Div(centred, root)
        t = Tanh(normal)  fused = LayerNormalization(t, gain)  s = Sigmoid(fused)
        y = ReduceMean<axes=[1]>(s)
    }"""
    weights = {"two": np.float32(2), "epsilon": np.float32(1e-12), "gain": np.ones(768, "f")}
    half = convert(save_model("m.onnx", graph, weights, opset=17), "fp16")
    assert set(half.kept) == {
        "mean",
        "centred",
        "squares",
        "variance",
        "padded",
        "root",
        "normal",
        "fused",
        "y",
    }


def test_arithmetic_on_sizes_stays_exact(convert, cpu):
    graph = """(float[1,4097] x) => (float[1,n] y) {
        h = Relu(x)  size = Shape(h)  f = Cast<to=1>(size)  g = Mul(f, one)  back = Cast<to=7>(g)
        y = Reshape(h, back)
    }"""
    assert "sizes" in convert(save_model("m.onnx", graph, {"one": np.float32(1)}), "fp16").kept["g"]
    cpu("check", "out.onnx", "--against", "m.onnx")


def test_subgraphs_and_functions_are_converted(convert, cpu):
    text = """<ir_version: 8, opset_import: ["" : 16, "local" : 1]>
    main (float[4] x, bool flag) => (float[4] y) {
        h = local.Twice(x)
        y = If(flag) <then_branch = yes () => (float[4] a) { a = Tanh(h) },
                      else_branch = no () => (float[4] b) {
                          k = Constant<value_float=3.0>() b = Mul(h, k)
                      }>
    }
    <domain: "local", opset_import: ["" : 16]> Twice (u) => (v) { v = Add(u, u) }"""
    onnx.save(onnx.parser.parse_model(text), "m.onnx")
    assert convert("m.onnx", "fp16").report["nodes"] == {"fp16": 3, "fp32": 1}
    for flag in (0, 1):
        cpu("check", "out.onnx", "--against", "m.onnx", "--value", f"flag:{flag}")


def test_external_weights_stay_external(convert, cpu, native):
    save_model(
        "m.onnx", "(float[1,64] x) => (float[1,64] y) { y = MatMul(x, w) }", {"w": normal(64, 64)}
    )
    onnx.save(onnx.load("m.onnx"), "m.onnx", save_as_external_data=True, location="weights.data")
    convert("m.onnx", "fp16")
    assert Path("out.onnx.data").stat().st_size == 64 * 64 * 2
    cpu("check", "out.onnx", "--against", "m.onnx")
    assert "would replace" in native.error(
        "convert", "m.onnx", "--precision", "fp16", "-o", "weights"
    )


def test_pins_name_nodes_or_operators(convert, native, net):
    assert convert(net, "fp16", "--layer-precision", "Conv:fp32,y_node:fp32").kept == {
        "c": "it is pinned",
        "y": "it is pinned",
    }
    assert convert(net, "fp32", "--layer-precision", "Conv:fp16").report["nodes"] == {
        "fp16": 1,
        "fp32": 4,
    }
    assert '"Conv"' in native.error(
        "convert", net, "--precision", "fp16", "--layer-precision", "conv:fp32", "-o", "x.onnx"
    )
