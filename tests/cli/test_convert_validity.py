"""A converted file is valid, loads, and means what its source did."""

from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import onnxruntime
import pytest
from converted import normal
from onnx.reference import ReferenceEvaluator
from support import save_model


def run(path, **inputs):
    return onnxruntime.InferenceSession(path).run(None, inputs)[0]


def raised(convert, model, **inputs):
    """INT8 raises the opset to 13, and a weight of one keeps the values."""
    np.savez("calib.npz", **inputs)
    assert convert(model, "fp32+int8", "--calib", "calib.npz").report["opset"] == 13
    return run("out.onnx", **inputs)


ONE = {"one": np.ones((1, 1, 1, 1), "f")}
RESIZES = {
    7: 'Upsample<mode="{mode}", scales=[1.0, 1.0, 1.0, {scale}]>(c)',
    9: 'Upsample<mode="{mode}">(c, scales)',
    10: 'Resize<mode="{mode}">(c, scales)',
}


@pytest.mark.parametrize(
    ("opset", "mode", "scale"),
    [(opset, mode, 2.5) for opset in RESIZES for mode in ("linear", "nearest")]
    + [(10, "nearest", 0.6), (10, "linear", 0.6)],
)
def test_old_resizing_keeps_its_coordinates_and_its_ranges(convert, opset, mode, scale):
    resize = RESIZES[opset].format(mode=mode, scale=scale)
    graph = f"""(float[1,1,1,6] x) => (float[1,1,1,w] y) {{
        c = Conv(x, one)  r = {resize}  y = Conv(r, one)
    }}"""
    save_model("m.onnx", graph, {**ONE, "scales": np.float32([1, 1, 1, scale])}, opset)
    x = np.float32([[[[0, 8, 1, 6, 3, 4]]]])
    np.testing.assert_allclose(raised(convert, "m.onnx", x=x), run("m.onnx", x=x), atol=0.1)
    nodes = onnx.load("out.onnx").graph.node
    dequantised = {node.output[0] for node in nodes if node.op_type == "DequantizeLinear"}
    operands = [set(node.input) for node in nodes if node.op_type == "Conv"]
    assert len(operands) == 2
    assert all(both <= dequantised for both in operands)


def test_old_hardmax_spans_the_later_axes(convert):
    graph = "(float[1,1,2,2] x) => (float[1,1,2,2] y) { c = Conv(x, one) y = Hardmax<axis=2>(c) }"
    y = raised(convert, save_model("m.onnx", graph, ONE, 11), x=np.float32([[[[1, 2], [4, 3]]]]))
    assert y.tolist() == [[[[0, 0], [1, 0]]]]


def test_opset_6_broadcasts_from_an_axis(convert):
    graph = """(float[1,3,3,3] x) => (float[1,3,3,3] y) {
        p = PRelu(x, w)  y = Mul<broadcast=1, axis=1>(p, w)
    }"""
    convert(save_model("m.onnx", graph, {"w": np.float32([1, 2, 3])}, 6), "fp16")
    assert run("out.onnx", x=-np.ones((1, 3, 3, 3), "f"))[0, :, 2, 0].tolist() == [-1, -4, -9]


def test_bits_are_read_as_they_were(convert):
    graph = "(float[2] x) => (int32[2] y) { a = Relu(x) y = BitCast<to=6>(a) }"
    if not onnx.defs.has("BitCast"):
        pytest.skip("this onnx has no BitCast")
    save_model("m.onnx", graph, opset=26)
    np.save("x.npy", x := np.float32([1, 2]))
    convert("m.onnx", "fp16", "--input", "x.npy")
    assert run("out.onnx", x=x).tolist() == x.view("i4").tolist()


@pytest.mark.parametrize("precision", ["fp16", "bf16"])
def test_the_withdrawn_group_norm_is_replaced(convert, precision):
    graph = "(float[1,4,3] x) => (float[1,4,3] y) { y = GroupNormalization<num_groups=2>(x, a, b) }"
    save_model("m.onnx", graph, {"a": np.float32([1, 3]), "b": np.float32([0, 5])}, 18)
    assert convert("m.onnx", precision).report["passed"]
    x = normal(1, 4, 3)
    (y,) = ReferenceEvaluator("out.onnx").run(None, {"x": x})
    np.testing.assert_allclose(y, run("m.onnx", x=x), atol=0.1)


@pytest.mark.parametrize("precision", ["fp16", "bf16"])
@pytest.mark.parametrize("declared", ["1,1,1,1", "a,b,c,d"])
def test_pooling_that_rounds_up(convert, precision, declared):
    graph = f"""(float[1,1,2,2] x) => (float[{declared}] y) {{
        p = MaxPool<kernel_shape=[1,1], strides=[2,2], ceil_mode=1>(x)  y = Relu(p)
    }}"""
    assert convert(save_model("m.onnx", graph, opset=17), precision).report["passed"] is not False


def test_sparse_weights(convert):
    model = onnx.load(save_model("m.onnx", "(float[2,2] x) => (float[2,2] y) { y = Mul(x, w) }"))
    values, places = (
        onnx.numpy_helper.from_array(a) for a in (np.float32([5]), np.int64([[1, 0]]))
    )
    values.name = "w"
    model.graph.sparse_initializer.append(onnx.helper.make_sparse_tensor(values, places, [2, 2]))
    onnx.save(model, "m.onnx")
    convert("m.onnx", "fp16")
    assert run("out.onnx", x=np.ones((2, 2), "f")).tolist() == [[0, 0], [5, 0]]


@pytest.mark.parametrize(("precision", "version"), [("fp16", 7), ("bf16", 10)])
def test_the_ir_version_is_the_lowest(convert, net, precision, version):
    model = onnx.load(net)
    model.ir_version = 11
    onnx.save(model, net)
    assert convert(net, precision).model.ir_version == version


DOUBLE = "(double[1,8] x) => (double[1,4] y) { h = MatMul(x, w) y = Tanh(h) }"


def test_float64_is_converted_between_its_ports(convert):
    half = convert(save_model("m.onnx", DOUBLE, {"w": np.float64(normal(8, 4))}), "fp16")
    assert (half.report["nodes"], half.report["passed"]) == ({"fp16": 2}, True)
    x = np.float64(normal(1, 8))
    assert run("out.onnx", x=x).dtype == np.float64
    np.testing.assert_allclose(run("out.onnx", x=x), run("m.onnx", x=x), atol=0.01)


def test_an_engine_has_float32_for_float64(rtx):
    save_model("m.onnx", DOUBLE, {"w": np.float64(normal(8, 4))})
    assert "float64" in rtx.result("build", "m.onnx", "-o", "m.engine")["warnings"][0]


class RandomGraph:
    """Of values that are all 1x2x4x4. Subgraphs use the same names as their siblings."""

    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.opset = int(self.random.choice([7, 9, 10, 11, 12, 13, 17, 18]))
        self.weights = {"w": normal(2, 2, 1, 1, scale=0.7), "twice": np.float32([1, 1, 2, 2])}
        self.weights |= {"none": np.float32([]), "trips": np.int64(2), "yes": np.bool_(True)}

    def pick(self, choices):
        return choices[self.random.integers(len(choices))]

    def resize(self, value):
        mode = self.pick(["linear", "nearest"])
        if self.opset == 7:
            return f'Upsample<mode="{mode}", scales=[1.0, 1.0, 2.0, 2.0]>({value})'
        operator = "Upsample" if self.opset == 9 else "Resize"
        return f'{operator}<mode="{mode}">({value}, {"none, " * (self.opset > 10)}twice)'

    def body(self, name, values, depth, ports="", carried=""):
        lines, last = self.steps(values, depth + 1)
        return f"{name} ({ports}) => ({carried}float[1,2,4,4] {last}) {{ {lines} }}"

    def step(self, name, values, depth):
        a, b = values[-1], self.pick(values)
        kind = self.random.integers(9 if depth < 2 else 7)
        if kind == 7:
            branches = (self.body(part, values, depth) for part in ("yes", "no"))
            return "{} = If(flag) <then_branch = {}, else_branch = {}>".format(name, *branches)
        if kind == 8:
            ports = f"int64 i{depth}, bool go{depth}, float[1,2,4,4] c{depth}"
            body = self.body("loop", [*values, f"c{depth}"], depth, ports, f"bool go{depth}, ")
            return f"{name} = Loop(trips, yes, {a}) <body = {body}>"
        pool = "MaxPool<kernel_shape=[2,2], strides=[2,2]>"
        return [
            f"{name} = {self.pick(['Tanh', 'Sigmoid', 'Neg', 'Softplus'])}({a})",
            f"{name} = {self.pick(['Add', 'Mul', 'Sub'])}({a}, {b})",
            f"{name} = Conv({a}, w)",
            f"{name}k = Constant<value = float[1] {{{self.random.uniform(-2, 2):.2f}}}>() "
            f"{name} = Mul({a}, {name}k)",
            f"{name}r = {self.resize(a)} {name} = {pool}({name}r)",
            f"{name} = {self.pick(['Softmax', 'LogSoftmax'])}<axis={self.pick([1, 2, 3])}>({a})",
            f"{name} = Transpose<perm=[0,1,3,2]>({a})",
        ][kind]

    def steps(self, values, depth):
        values, lines = list(values), []
        for at in range(self.random.integers(1, 4) + (3 if depth == 0 else 0)):
            lines.append(self.step(f"v{depth}_{at}", values, depth))
            values.append(f"v{depth}_{at}")
        return " ".join(lines), values[-1]

    def save(self, path):
        lines, last = self.steps(["first"], 0)
        graph = f"""(float[1,2,4,4] x, bool flag) => (float[1,2,4,4] {last}) {{
            first = Conv(x, w) {lines}
        }}"""
        return save_model(path, graph, self.weights, self.opset)


@pytest.mark.parametrize("precision", ["fp16", "fp32+int8", "fp16+int8"])
def test_random_graphs_are_converted_rightly_or_not_at_all(native, precision):
    onnxruntime.set_default_logger_severity(3)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    refused = []
    for seed in range(60):
        RandomGraph(seed).save("m.onnx")
        x = normal(8, 1, 2, 4, 4)
        # FP16 must be right on a branch that it never sees, and ranges need to see both.
        np.savez("calib.npz", x=x.repeat(2, 0), flag=np.tile([True, precision == "fp16"], 8))
        words = ("convert", "m.onnx", "--precision", precision, "--calib", "calib.npz")
        Path("out.onnx").unlink(missing_ok=True)
        with native.start(*words, "-o", "out.onnx") as process:
            errors = process.communicate()[1]
        assert process.returncode in (0, 1, 2), errors
        assert Path("out.onnx").exists() == (process.returncode == 0)
        if process.returncode != 0:
            refused.append((seed, errors))
            continue
        onnx.checker.check_model("out.onnx", full_check=True)
        sessions = [onnxruntime.InferenceSession(path, options) for path in ("m.onnx", "out.onnx")]
        branches = [{"x": x[0], "flag": np.array(flag)} for flag in (True, False)]
        expected, actual = (
            np.stack([session.run(None, inputs)[0] for inputs in branches]) for session in sessions
        )
        # A branch whose terms cancel is no finer than the terms' steps, so 8 bits have one scale.
        peaks = np.abs(expected).max(axis=(1, 2, 3, 4), keepdims=True)
        most = 0.01 * peaks if precision == "fp16" else 0.08 * peaks.max()
        assert (np.abs(actual - expected) <= most + 1e-3).all(), seed
    assert len(refused) <= 3, refused
