import json
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import pytest
from onnx import TensorProto
from support import BRIEFLY, save_model, shared_data

RANDOM = np.random.default_rng(0)


def normal(*shape, scale=1.0):
    return RANDOM.normal(0, scale, shape).astype("f")


class Graph:
    """A converted model that has passed the full checker."""

    def __init__(self, path, result):
        onnx.checker.check_model(path, full_check=True)
        self.model = onnx.shape_inference.infer_shapes(onnx.load(path))
        graph = self.model.graph
        self.nodes = {node.name: node for node in graph.node}
        self.producers = {name: node for node in graph.node for name in node.output}
        self.constants = {
            tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer
        }
        self.types = {
            v.name: v.type.tensor_type.elem_type
            for v in [*graph.input, *graph.value_info, *graph.output]
        }
        self.result = result
        self.report = result["precision"]["conversion"]
        self.kept = {
            row["node"].removesuffix("_node"): row["reason"] for row in self.report["kept"]
        }

    def count(self, op_type):
        return sum(node.op_type == op_type for node in self.nodes.values())

    def scale(self, node, operand=0):
        """Of the DQ that gives this operand; None if there is none."""
        source = self.producers.get(self.nodes[f"{node}_node"].input[operand])
        return (
            self.constants[source.input[1]]
            if source and source.op_type == "DequantizeLinear"
            else None
        )


@pytest.fixture
def convert(native):
    def run(model, precision, *options, status=0):
        result = native.result(
            "convert", model, "--precision", precision, "-o", "out.onnx", *options, status=status
        )
        return Graph("out.onnx", result)

    return run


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
                      else_branch = no () => (float[4] b) { k = Constant<value_float=3.0>() b = Mul(h, k) }>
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


BLOCKS = """(float[n,16,8,8] x) => (float[n,16,4,4] y) {
    c1 = Conv(x, w1)  r1 = Relu(c1)
    c2 = Conv(r1, w2)  sum = Add(c2, r1)  r2 = Relu(sum)
    left = Conv(r2, w3)  right = Conv(r2, w4)  both = Concat<axis=1>(left, right)
    pool = MaxPool<kernel_shape=[2,2], strides=[2,2]>(both)
    y = Conv(pool, w5)
}"""


def blocks(right=1.0):
    weights = {f"w{number}": normal(16, 16, 1, 1, scale=0.25) for number in (1, 2, 3)}
    weights |= {
        "w4": normal(16, 16, 1, 1, scale=0.25 * right),
        "w5": normal(16, 32, 1, 1, scale=0.2),
    }
    np.save("calib.npy", normal(40, 16, 8, 8))
    return save_model("m.onnx", BLOCKS, weights)


@pytest.mark.parametrize(
    ("precision", "opset", "rest"), [("int8", 19, "fp16"), ("fp32+int8", 13, "fp32")]
)
def test_qdq_go_where_tensorrt_fuses_them(convert, cpu, precision, opset, rest):
    graph = convert(blocks(), precision, "--calib", "calib.npy")
    assert (graph.report["opset"], graph.report["nodes"]) == (opset, {"int8": 5, rest: 5})
    assert (graph.scale("c1").shape, graph.scale("c1", 1).shape) == ((), (16,))
    assert not any(array.any() for array in graph.constants.values() if array.dtype == np.int8)
    assert graph.scale("sum", 0) is None
    assert graph.scale("sum", 1) == graph.scale("c2")
    assert (
        graph.scale("both", 0) == graph.scale("both", 1) == graph.scale("pool") == graph.scale("y")
    )
    assert (graph.report["calibration_samples"], graph.report["passed"]) == (40, True)
    cpu("check", "out.onnx", "--against", "m.onnx", "--data", "calib.npy", "--max-error", "12%")


def test_a_detectors_head_stays_in_floating_point(convert):
    head = """(float[n,16,8,8] x) => (float[n,6,8,8] y, float[n,4,8,8] z) {
        bins = Conv(x, w1)  p = Softmax<axis=1>(bins)  distance = Conv(p, w2)
        cell = Add(distance, anchors)  boxes = Mul(cell, stride)
        logits = Conv(x, w3)  scores = Sigmoid(logits)
        y = Concat<axis=1>(boxes, scores)  z = Conv(y, w4)
    }"""
    weights = {
        "w1": normal(16, 16, 1, 1),
        "w2": np.abs(normal(4, 16, 1, 1)),
        "w3": normal(2, 16, 1, 1, scale=0.3),
    }
    weights |= {
        "w4": normal(4, 6, 1, 1),
        "anchors": np.full((4, 8, 8), 16, "f"),
        "stride": np.float32(32),
    }
    np.save("calib.npy", normal(40, 16, 8, 8))
    graph = convert(save_model("m.onnx", head, weights), "int8", "--calib", "calib.npy")
    assert [
        node.input[0]
        for node in graph.nodes.values()
        if node.op_type == "QuantizeLinear" and node.input[0] not in graph.constants
    ] == ["x_fp16"]
    assert "detector" in graph.kept["distance"]
    assert "unlike ranges" in graph.kept["z"]
    assert graph.report["passed"]


def test_each_method_treats_an_outlier_in_its_own_way(convert):
    model = save_model(
        "m.onnx",
        "(float[n,16,32,32] x) => (float[n,16,32,32] y) { y = Conv(x, w) }",
        {"w": normal(16, 16, 1, 1)},
    )
    data = normal(64, 16, 32, 32)
    data[-1, 0, 0, 0] = -60
    np.savez("calib.npz", x=data)

    def range_by(*options):
        return 127 * float(convert(model, "fp32+int8", "--calib", "calib.npz", *options).scale("y"))

    assert range_by("--calib-method", "minmax") == pytest.approx(60)
    assert range_by("--calib-method", "minmax", "--calib-samples", 32) < 6
    assert range_by("--calib-percentile", 99.9) == pytest.approx(
        np.percentile(np.abs(data), 99.9), rel=0.01
    )
    assert 3 < range_by("--calib-method", "entropy") < 8
    errors = {
        limit: np.mean((np.clip(np.round(data * 127 / limit), -127, 127) * limit / 127 - data) ** 2)
        for limit in (range_by(), 4, 6, 10, 20, 60)
    }
    assert next(iter(errors.values())) <= 1.02 * min(errors.values())


@pytest.mark.parametrize("name", ["ranges.json", "ranges.cache"])
def test_ranges_are_saved_and_reused(convert, native, net, name):
    model = blocks()
    first = convert(model, "int8", "--calib", "calib.npy", "--calib-cache", name)
    assert convert(model, "int8", "--calib-cache", name).scale("c2") == first.scale("c2")
    assert "another model" in native.error(
        "convert", net, "--precision", "int8", "--calib-cache", name, "-o", "x.onnx"
    )

    np.save("calib.npy", 3 * np.load("calib.npy"))
    again = convert(
        model,
        "int8",
        "--calib",
        "calib.npy",
        "--calib-cache",
        name,
        status=int(name.endswith("cache")),
    )
    if name.endswith("json"):
        assert json.loads(Path(name).read_text())["format"] == 1
        assert again.scale("c1") == pytest.approx(3 * first.scale("c1"), rel=0.05)
    else:
        assert "instead of --calib" in again.result["warnings"][0]


def test_tensorrts_own_cache_is_read(convert, net):
    Path("cache").write_text(
        "TRT-8601-EntropyCalibration2\r\nx: 3c010204\r\nflat: 3d000000\r\n(Unnamed Layer* 3): 3c000000\r\n"
    )
    graph = convert(net, "fp32+int8", "--calib-cache", "cache")
    assert (graph.scale("c"), graph.scale("y")) == (pytest.approx(1 / 127), 1 / 32)


def test_polygraphys_inputs_calibrate(convert, cpu, net):
    cpu("run", net, "--batch", 40, "--save-inputs", "inputs.json")
    assert convert(net, "int8", "--calib", "inputs.json").report["calibration_samples"] == 40


def test_a_models_own_qdq_are_respected(convert):
    first = convert(blocks(), "fp32+int8", "--calib", "calib.npy")
    Path("out.onnx").rename("quantised.onnx")
    again = convert("quantised.onnx", "int8")
    assert again.count("QuantizeLinear") == first.count("QuantizeLinear")
    assert again.scale("c1") == pytest.approx(first.scale("c1"), rel=1e-3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--precision int8", "--calib"),
        ("--precision fp16 --timing-only", "--timing-only is for"),
        ("--precision fp16+bf16", "one 16-bit type"),
        ("--precision fp16 --calib-method minmax", "apply with --calib"),
        ("--precision fp16 --calib absent", "does not exist"),
        ("--precision int8 --calib-cache net.onnx", "cannot use"),
        ("--precision fp16 --precision-method builder", "TensorRT 8 or 10"),
        ("--precision fp16 --layer-precision Conv:int8", "add it to --precision"),
        ("--precision fp16 --exif", "--calib"),
        ("--precision fp16 --shape x:1x4x16x16", "--shape"),
        ("--precision best", "bench"),
        ("", "--precision"),
    ],
)
def test_a_conversion_that_cannot_be_right_is_refused(native, net, options, message):
    assert message in native.error("convert", net, "-o", "out.onnx", *options.split())
    assert not Path("out.onnx").exists()


def test_precision_works_in_the_other_commands(cpu, net):
    assert (
        cpu.result("bench", net, "--precision", "fp16", *BRIEFLY)["precision"]["method"] == "graph"
    )
    timed = cpu.result("bench", net, "--precision", "int8", "--timing-only", *BRIEFLY)
    assert timed["precision"]["timing_only"]
    assert "timing-only" in timed["warnings"][0]
    check = cpu.result("check", blocks(), "--precision", "int8", "--calib", "calib.npy")["check"]
    assert check["precision"] == "8-bit"
    assert check["outputs"][0]["max_error"] > 0


def test_best_passes_over_what_does_not_match(cpu):
    model = save_model(
        "m.onnx",
        "(float[n,16,8,8] x) => (float[n,1,8,8] y) { y = Conv(x, w) }",
        {"w": np.float32([0] + [1] * 15).reshape(1, 16, 1, 1)},
    )
    data = normal(40, 16, 8, 8)
    # One scale for all channels leaves nothing of those that matter.
    data[:, 0] *= 1000
    np.save("calib.npy", data)
    result = cpu.result("bench", model, "--precision", "best", "--calib", "calib.npy", *BRIEFLY)
    assert (result["precision"]["requested"], result["precision"]["chosen"]) == ("best", "none")
    assert "passing over int8" in result["warnings"][0]


@pytest.mark.parametrize("precision", ["fp16", "bf16", "fp8"])
def test_tensorrt_rtx_builds_each_precision_and_caches_it(rtx, precision):
    options = ("--calib", "calib.npy", "--target-gpu", "sm120") if precision == "fp8" else ()
    command = ("build", blocks(), "--precision", precision, "-o", "m.engine", *options)
    first, second = rtx.result(*command), rtx.result(*command)
    assert (first["engine_cache"], second["engine_cache"]) == ("miss", "hit")
    assert first["precision"] == second["precision"]
    assert precision in first["precision"]["conversion"]["nodes"]
    np.save("calib.npy", 2 * np.load("calib.npy"))
    assert rtx.result(*command)["engine_cache"] == ("miss" if options else "hit")


def test_int8_squeezenet_is_within_two_points(cpu):
    model, sample = shared_data("models/squeezenet1_1_fp32.onnx"), shared_data("imagenet-sample")
    cpu("convert", model, "--precision", "int8", "--calib", sample / "calib", "-o", "int8.onnx")
    both = ("int8.onnx", f"{model}@precision=int8,calib={sample}/calib")
    for result in cpu.json(
        "eval", *both, "--data", sample / "val", "--labels", sample / "synsets.txt"
    )["results"]:
        assert result["accuracy"]["top1_correct"] >= 208 - 6
