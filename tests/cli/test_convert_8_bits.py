import json
from pathlib import Path

import numpy as np
import pytest
from converted import normal
from support import BRIEFLY, save_model, shared_data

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


def test_a_quantised_convolution_states_its_kernel_for_tensorrt_8(convert):
    (attribute,) = convert(blocks(), "int8", "--calib", "calib.npy").nodes["c1_node"].attribute
    assert (attribute.name, attribute.ints) == ("kernel_shape", [1, 1])


def test_a_product_with_no_fp8_kernel_is_left_out(convert):
    weights = {"w1": normal(16, 32), "w2": normal(32, 10)}
    text = "(float[n,16] x) => (float[n,10] y) { h = MatMul(x, w1)  y = MatMul(h, w2) }"
    graph = convert(save_model("m.onnx", text, weights), "fp8", "--timing-only")
    assert graph.scale("h", 1).shape == ()
    assert "sixteens" in graph.kept["y"]


@pytest.mark.parametrize("precision", ["fp8", "fp32+fp8", "bf16+fp8"])
def test_fp8_products_are_checked_on_the_cpu(convert, precision):
    text = "(float[n,16] x) => (float[n,32] y) { y = MatMul(x, w) }"
    np.save("calib.npy", normal(40, 16))
    model = save_model("m.onnx", text, {"w": normal(16, 32)})
    assert convert(model, precision, "--calib", "calib.npy").report["passed"]


def test_unlike_channels_between_convolutions_are_evened_out(convert):
    gains = np.float32([100] + [1] * 15)
    weights = {
        "w1": normal(16, 16, 1, 1) * gains[:, None, None, None],
        "b1": normal(16) * gains,
        "w2": normal(16, 16, 1, 1) / gains[:, None, None],
    }
    graph = """(float[n,16,8,8] x) => (float[n,16,8,8] y) {
        c = Conv(x, w1, b1)  r = Relu(c)  y = Conv(r, w2)
    }"""
    np.save("calib.npy", normal(40, 16, 8, 8))
    command = (save_model("m.onnx", graph, weights), "fp32+int8", "--calib-cache")
    evened = convert(*command, "ranges.json", "--calib", "calib.npy")
    assert evened.report["cosine"] > 0.9995
    # TensorRT's cache has no place for the channels' factors.
    assert (
        convert(
            *command, "ranges.cache", "--calib", "calib.npy", "--calib-method", "minmax", status=1
        ).report["cosine"]
        < 0.99
    )
    again = convert(*command, "ranges.json")
    assert all(
        np.array_equal(again.constants[name], value) for name, value in evened.constants.items()
    )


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
        converted = convert(model, "fp32+int8", "--calib", "calib.npz", "--no-check", *options)
        return 127 * float(converted.scale("y"))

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

    np.save("calib.npy", 20 * np.load("calib.npy"))
    again = convert(model, "int8", "--calib", "calib.npy", "--calib-cache", name)
    assert again.scale("c1") == pytest.approx(20 * first.scale("c1"), rel=0.05)
    if name.endswith("json"):
        assert json.loads(Path(name).read_text())["format"] == 1


def test_tensorrts_own_cache_is_read(convert, net):
    Path("cache").write_text(
        "TRT-8601-EntropyCalibration2\r\nx: 3c010204\r\n"
        "flat: 3d000000\r\n(Unnamed Layer* 3): 3c000000\r\n"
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
    swept = cpu.json(
        "bench", blocks(), "--precision", "fp32,int8", "--calib", "calib.npy", *BRIEFLY
    )
    assert [result["precision"]["method"] for result in swept["results"]] == [None, "graph"]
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
    images = ("--calib", sample / "calib", "--preprocess", "torchvision")
    cpu("convert", model, "--precision", "int8", *images, "-o", "int8.onnx")
    both = ("int8.onnx", f"{model}@precision=int8,calib={sample}/calib,preprocess=torchvision")
    for result in cpu.json(
        "eval", *both, "--data", sample / "val", "--labels", sample / "synsets.txt"
    )["results"]:
        assert result["accuracy"]["top1_correct"] >= 208 - 6
