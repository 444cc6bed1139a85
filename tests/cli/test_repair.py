"""--rewrite repair: what TensorRT would refuse or misread is mended, and nothing else."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from converted import normal
from onnxruntime import quantization
from repair_cases import CASES, ints, levels
from support import save_model, shared_data

GRID = """(float[1,1,6,6] x, float[1,4,4,2] grid) => (float[1,1,4,4] y) {
    y = GridSample<mode="%s">(x, grid) }"""


def outputs_of(path, inputs):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(str(path), options).run(None, inputs)


def assert_same_outputs(before, after, inputs, error=1e-4):
    onnx.checker.check_model(after, full_check=True)
    for old, new in zip(outputs_of(before, inputs), outputs_of(after, inputs), strict=True):
        assert (old.shape, old.dtype) == (new.shape, new.dtype)
        np.testing.assert_allclose(new, old, rtol=0, atol=error * np.abs(old).max())


def inputs_for(path):
    """With 3 for each free size."""
    inputs = {}
    for port in onnx.load(path).graph.input:
        shape = [extent.dim_value or 3 for extent in port.type.tensor_type.shape.dim]
        is_bytes = port.type.tensor_type.elem_type == onnx.TensorProto.UINT8
        inputs[port.name] = levels("u1", *shape) if is_bytes else normal(*shape)
    return inputs


def names_in(result):
    return [rewrite["name"] for rewrite in result.get("rewrites", [])]


def operators_in(path):
    return [node.op_type for node in onnx.load(path).graph.node]


@pytest.mark.parametrize("name", CASES)
def test_a_repair_keeps_the_outputs(native, name):
    case = CASES[name]
    options = ("--target", case.target, *case.options)
    result = native.result("convert", case.save(), *options, "-o", "out.onnx")
    assert case.rewrite in names_in(result)
    assert_same_outputs("m.onnx", "out.onnx", inputs_for("out.onnx"), case.error)
    assert all(one["exact"] for one in result["rewrites"]) == (case.error < 0.01)
    assert len(result["warnings"]) == (case.error > 0.01)
    if case.target == "tensorrt-8.5":
        assert onnx.load("out.onnx").opset_import[0].version <= 17


def test_a_constant_that_differs_between_samples_keeps_its_batch(native):
    queries = np.tile(normal(1, 5, 8), (3, 1, 1))
    queries[2, 4, 7] += 1
    model = save_model(
        "m.onnx", "(float[3,5,8] x) => (float[3,5,8] y) { y = Add(x, q) }", {"q": queries}
    )
    assert not names_in(native.result("convert", model, "--target=tensorrt-8.5", "-o", "out.onnx"))


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if "rtx" in case.target])
def test_tensorrt_rtx_builds_it(rtx, name):
    result = rtx.result("build", CASES[name].save(), *CASES[name].options, "-o", "m.engine")
    assert CASES[name].rewrite in names_in(result)


def test_the_shared_cases_build(rtx):
    script = shared_data("../cases/cases.py")
    text = script.read_text()
    groups = text[text.index("# B. ") : text.index("# E. ")].split("@case\ndef ")[1:]
    names = [one[: one.index("(")] for one in groups]
    subprocess.run([sys.executable, script, ".", *names], check=True)
    for name in names:
        options = Path(name, "README.txt").read_text().split("out.engine")[1].split()
        given = ("--input", f"{name}/inputs.npz")
        assert names_in(
            rtx.result("build", f"{name}/model.onnx", *options, *given, "-o", "m.engine")
        )


class Reader(quantization.CalibrationDataReader):
    def __init__(self):
        self.samples = iter([{"x": normal(1, 3, 16, 16)} for _ in range(8)])

    def get_next(self):
        return next(self.samples, None)


@pytest.mark.parametrize("form", ["QDQ", "QOperator", "dynamic"])
def test_what_onnx_runtime_quantised_builds(rtx, net, form):
    unsigned = quantization.QuantType.QUInt8
    if form == "dynamic":
        quantization.quantize_dynamic(net, "q.onnx", weight_type=unsigned)
    else:
        how = {"quant_format": quantization.QuantFormat[form], "activation_type": unsigned}
        quantization.quantize_static(net, "q.onnx", Reader(), **how)
    result = rtx.result("build", "q.onnx", "-o", "m.engine")
    codes = {one["code"] for one in result["diagnostics"]}
    assert codes >= {"rewrite-checked", "arithmetic-changed"}


def test_a_model_that_builds_is_built_as_it_is(rtx, net):
    plans = []
    for level in ("repair", "none"):
        assert names_in(rtx.result("build", net, "--rewrite", level, "-o", "m.engine")) == []
        plans.append(rtx("inspect", net, "--network", "--rewrite", level).stdout)
    assert plans[0] == plans[1]


def test_none_and_our_trtexec_repair_nothing(rtx):
    model = CASES["col2im"].save()
    error = rtx.error("build", model, "--rewrite", "none", "-o", "m.engine")
    assert "Col2Im" in error
    assert "Parser: false" not in error
    rtx("trtexec", f"--onnx={model}", "--skipInference", status=1)


def test_a_parsers_error_does_not_blame_the_driver(rtx):
    error = rtx.error("build", CASES["int32 bias"].save(), "--rewrite", "none", "-o", "m.engine")
    assert "Int32" in error
    assert "cuda" not in error.lower()


def test_dimensions_called_question_mark_are_unrelated(rtx):
    model = onnx.load(save_model("m.onnx", "(float[a,b] x) => (float[a,b] y) { y = Relu(x) }"))
    for port in (*model.graph.input, *model.graph.output):
        for extent in port.type.tensor_type.shape.dim:
            extent.dim_param = "?"
    onnx.save(model, "m.onnx")
    result = rtx.result("build", "m.onnx", "--shape", "x:2x5", "-o", "m.engine")
    assert names_in(result) == ["unrelated-dimensions"]


@pytest.mark.parametrize("target", ["tensorrt-8.6", "tensorrt-10.3"])
def test_no_sampling_mode_is_left_that_is_misread(native, target):
    model = save_model("m.onnx", GRID % "linear", opset=20)
    native("convert", model, "--target", target, "-o", "out.onnx")
    assert not onnx.load("out.onnx").graph.node[0].attribute


def test_nor_after_bf16_has_raised_the_opset(native):
    target = "tensorrt-10.3"
    graph = (GRID % "bilinear").replace("y = ", "c = Conv(x, w)  y = ").replace("(x, g", "(c, g")
    old = save_model("old.onnx", graph, {"w": normal(1, 1, 1, 1)}, 16)
    native("convert", old, "--precision", "bf16", "--target", target, "-o", "out.onnx")
    assert onnx.load("out.onnx").opset_import[0].version >= 20
    assert b"linear" not in Path("out.onnx").read_bytes()


def test_hard_swish_leaves_bf16(native):
    graph = "(float[n,4] x) => (float[n,4] y) { a = MatMul(x, w)  y = HardSwish(a) }"
    model = save_model("m.onnx", graph, {"w": normal(4, 4)}, 22)
    options = ("--precision", "bf16", "--target", "tensorrt-10.3", "-o", "out.onnx")
    assert names_in(native.result("convert", model, *options)) == ["activations"]


def test_local_functions_are_inlined_for_8(native):
    text = """<ir_version: 8, opset_import: ["": 17, "own": 1]>
    g (float[2] x) => (float[2] y) { y = own.Twice(x) }
    <domain: "own", opset_import: ["": 17]> Twice (a) => (b) { b = Add(a, a) }"""
    onnx.save(onnx.parser.parse_model(text), "m.onnx")
    native("convert", "m.onnx", "--target", "tensorrt-8.5", "-o", "out.onnx")
    assert operators_in("out.onnx") == ["Add"]


def test_every_obstacle_is_named_at_once(rtx):
    graph = """(float[2,3,3] x) => (float[2] y, int64[3,k] z, float[2,3,3] u) {
        y = Det(x)  z = NonZero(x)  u = test.Strange(x) }"""
    error = rtx.error("build", save_model("m.onnx", graph), "-o", "m.engine")
    for words in ('Det "y_node"', 'NonZero "z_node"', 'test.Strange "u_node"', "--plugin"):
        assert words in error
    assert "Assertion" not in error


def test_an_int8_convolution_is_refused_before_calibrating(rtx, net):
    np.save("calib.npy", normal(4, 3, 16, 16))
    options = ("--precision", "int8", "--calib", "calib.npy", "--calib-cache", "ranges.json")
    assert "TensorRT-RTX 1.7" in rtx.error("build", net, *options, "-o", "m.engine")
    assert not Path("ranges.json").exists()


def test_a_parsers_warning_survives_a_cache_hit(rtx):
    command = ("build", CASES["uint8 from 0"].save(), "--rewrite", "none", "-o", "m.engine")
    first, second = rtx.result(*command), rtx.result(*command)
    assert second["engine_cache"] == "hit"
    assert "UINT8" in first["warnings"][0]
    assert second["warnings"] == first["warnings"]


def test_so_do_the_rewrites(rtx):
    command = ("build", CASES["uint8 from 0"].save(), "-o", "m.engine")
    first, second = rtx.result(*command), rtx.result(*command)
    assert (second["rewrites"], second["warnings"]) == (first["rewrites"], first["warnings"])
    passes = json.loads(Path("m.engine.json").read_text())["provenance"]["passes"]
    assert passes == ["rewrite symmetric-qdq"]


def test_levels_are_kept_where_others_would_fail_the_check(rtx):
    graph = """(float[8,16] x) => (float[8,16] y) { a = Mul(x, s)
        q = QuantizeLinear(a, s, z)  y = DequantizeLinear(q, s, z) }"""
    model = save_model("m.onnx", graph, {"s": np.float32(0.01), "z": np.uint8(1)})
    result = rtx.result("convert", model, "--rewrite", "repair", "-o", "out.onnx")
    assert names_in(result) == ["shifted-qdq"]
    assert "floating point" in result["warnings"][0]
    assert_same_outputs(model, "out.onnx", inputs_for(model))
    assert names_in(rtx.result("build", "out.onnx", "-o", "m.engine")) == []


def test_a_change_of_arithmetic_must_pass_its_check(native):
    """One huge value leaves the others no level, which floats would not copy."""
    graph = """(float[8,16] x) => (float[8,15] y) { a = Mul(x, uneven)
        q, s, z = DynamicQuantizeLinear(a)  d = DequantizeLinear(q, s, z)  y = MatMul(d, rest) }"""
    weights = {"uneven": np.array([1e4] + [1] * 15, "f"), "rest": np.eye(16, 15, -1, "f")}
    model = save_model("m.onnx", graph, weights)
    command = ("convert", model, "--rewrite", "repair", "-o", "o.onnx")
    assert "--input" in native.error(*command)
    np.save("x.npy", normal(8, 16))
    assert "changed its outputs" in native(*command, "--input", "x.npy", status=1).stderr
    assert not Path("o.onnx").exists()
    native(*command, "--no-check")


def test_a_pin_follows_its_node(native):
    options = ("--precision", "fp16", "--layer-precision", "LayerNormalization:fp32")
    model = CASES["layer norm"].save()
    result = native.result("convert", model, *options, "--target", "tensorrt-8.5", "-o", "out.onnx")
    assert set(result["precision"]["conversion"]["nodes"]) == {"fp32"}
    assert onnx.load("out.onnx").graph.node[-1].name == "y_node"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("--rewrite", "some"), "none, repair"),
        (("--target", "tensorrt-7"), "from 8.5"),
        (("--target", "rtx"), "tensorrt-rtx-1.6"),
        (("--target", "tensorrt-8.5", "--rewrite", "none"), "keep one"),
    ],
)
def test_bad_options(native, net, options, words):
    assert words in native.error("convert", net, *options, "-o", "out.onnx")


TOKENS = """(float[B,4,6] x) => (float[B,5,2] y) {
    joined = Concat<axis=1>(token, x)  rows = Reshape(joined, flat)  p = MatMul(rows, w)
    y = Reshape(p, back) }"""


@pytest.mark.parametrize("fixed", [1, 2])
def test_batch_frees_a_fixed_one(cpu, fixed):
    weights = {"token": np.tile(normal(1, 1, 6), (fixed, 1, 1)), "w": normal(6, 2)}
    weights |= {"flat": ints(5 * fixed, 6), "back": ints(fixed, 5, 2)}
    model = save_model("m.onnx", TOKENS.replace("B", str(fixed)), weights)
    x = normal(3 * fixed, 4, 6)
    np.save("x.npy", x)
    result = cpu.result("run", model, "--batch", len(x), "--input", "x.npy", "-o", "y.npy")
    assert names_in(result) == ["free-batch"]
    apart = [outputs_of(model, {"x": part})[0] for part in np.split(x, 3)]
    np.testing.assert_allclose(np.load("y.npy"), np.concatenate(apart), atol=1e-5)
    assert cpu.result("check", model, "--batch", 5)["check"]["passed"]
    assert cpu.result("bench", model, "--batch", 5, "--iterations", 3)["batch"] == 5


def test_but_not_where_the_samples_would_mix(cpu):
    model = save_model("m.onnx", "(float[2,4] x) => (float[2,4] y) { y = Softmax<axis=0>(x) }")
    assert "do not prove the same" in cpu.error("bench", model, "--batch", 4)
