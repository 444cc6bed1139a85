"""What must stay in FP32, judged by ONNX's own evaluator, which rounds every value."""

import numpy as np
import onnx
import pytest
from converted import normal
from onnx.reference import ReferenceEvaluator
from support import save_model


def error_on(inputs, source="m.onnx"):
    (expected,), (actual,) = (ReferenceEvaluator(p).run(None, inputs) for p in (source, "out.onnx"))
    return np.abs(actual - expected).max()


def test_every_sample_counts_and_the_worst_is_named(convert):
    graph = "(float[n,8] x) => (float[n,8] y) { big = Mul(x, up) y = Mul(big, down) }"
    save_model("m.onnx", graph, {"up": np.float32(100), "down": np.float32(0.01)})
    samples = normal(50, 8)
    samples[33] *= 2000
    np.save("calib.npy", samples)
    half = convert("m.onnx", "fp16", "--calib", "calib.npy")
    assert (set(half.kept), half.result["precision"]["check"]["samples"]) == ({"big", "y"}, 50)
    few = convert("m.onnx", "fp16", "--calib", "calib.npy", "--calib-samples", 5)
    assert (few.kept, few.result["precision"]["check"]["samples"]) == ({}, 5)


@pytest.mark.parametrize("positions", ["int64", "float"])
@pytest.mark.parametrize("product", ["Mul", "MatMul"])
def test_angles_from_positions(convert, positions, product):
    graph = f"""({positions}[4,1] at, float[4,4] x) => (float[4,4] y) {{
        real = Cast<to=1>(at)  angle = {product}(real, rates)  s = Sin(angle)
        turned = Mul(x, s)  y = MatMul(turned, w)
    }}"""
    weights = {"rates": np.float32([[1, 0.31, 0.097, 0.03]]), "w": np.eye(4, dtype="f")}
    half = convert(save_model("m.onnx", graph, weights), "fp16")
    assert set(half.kept) == {"real", "angle", "s"}
    at = np.array([[3001], [5003], [9001], [30011]], "f" if positions == "float" else "i8")
    assert error_on({"at": at, "x": np.ones((4, 4), "f")}) < 0.002


@pytest.mark.parametrize("options", [(), ("--convert-io",)])
def test_ids_in_a_float_input(convert, options):
    graph = """(float[1,3] ids) => (float[3,2] y) {
        flat = Squeeze(ids, first)  rows = Cast<to=7>(flat)  y = Gather(table, rows)
    }"""
    weights = {"first": np.int64([0]), "table": normal(5000, 2)}
    half = convert(save_model("m.onnx", graph, weights), "fp16", *options)
    assert half.types["ids"] == onnx.TensorProto.FLOAT
    assert error_on({"ids": np.float32([[2049, 4097, 4999]])}) < 0.002


@pytest.mark.parametrize("pick", ["at = ArgMax<axis=1>(x)", "top, at = TopK(x, one)"])
def test_arithmetic_on_indices(convert, pick):
    graph = f"""(float[1,9000] x, float[1,1] offset) => (float[1,1] y) {{
        {pick}  real = Cast<to=1>(at)  column = Mod<fmod=1>(real, width)
        moved = Add(column, offset)  y = Mul(moved, width)
    }}"""
    convert(save_model("m.onnx", graph, {"one": np.int64([1]), "width": np.float32(90)}), "fp16")
    x = np.float32([np.arange(9000) == 8999])
    assert error_on({"x": x, "offset": np.float32([[0.3]])}) < 0.01


def test_a_sampling_grid(convert):
    graph = """(float[1,2,1,8] x) => (float[1,2,1,8] y) {
        flow = Conv(x, w)  moves = Transpose<perm=[0,2,3,1]>(flow)  small = Mul(moves, pixel)
        grid = Add(small, places)  y = GridSample(x, grid)
    }"""
    weights = {"w": normal(2, 2, 1, 1), "pixel": np.float32(1e-3), "places": normal(1, 1, 8, 2)}
    half = convert(save_model("m.onnx", graph, weights, opset=16), "fp16")
    assert set(half.kept) == {"moves", "small", "grid", "y"}


def test_a_mask_and_pixels_are_no_positions(convert):
    graph = """(uint8[1,4] image, int64[1,4] attention_mask) => (float[1,4] y) {
        levels = Cast<to=1>(image)  x = Div(levels, white)  shown = Cast<to=1>(attention_mask)
        y = Mul(x, shown)
    }"""
    assert convert(save_model("m.onnx", graph, {"white": np.float32(255)}), "fp16").kept == {}


MEAN = "m = ReduceMean<axes=[1]>(x)"
NORMS = {
    "flax": f"""{MEAN} s = Mul(x, x) ms = ReduceMean<axes=[1]>(s) mm = Mul(m, m) d = Sub(ms, mm)
        v = Max(d, zero) p = Add(v, eps) r = Sqrt(p) i = Reciprocal(r) c = Sub(x, m)
        n = Mul(c, i)""",
    "jax sums": """t = ReduceSum(x, axes) m = Div(t, count) q = ReduceSumSquare<axes=[1]>(x)
        ms = Div(q, count) mm = Pow(m, two) d = Sub(ms, mm) v = Relu(d) p = Add(v, eps)
        i = Pow(p, minus_half) c = Sub(x, m) n = Mul(c, i)""",
    "tensorflow": f"""{MEAN} c = Sub(x, m) s = Mul(c, c) v = ReduceMean<axes=[1]>(s) p = Add(v, eps)
        r = Sqrt(p) i = Reciprocal(r) a = Mul(i, two) ax = Mul(x, a) am = Mul(m, a)
        b = Sub(zero, am) n = Add(ax, b)""",
    "paddle": f"""{MEAN} c = Sub(x, m) s = Pow(c, two) flat = Reshape(s, rows)
        v = ReduceMean<axes=[1]>(flat) p = Add(v, eps) r = Sqrt(p) n = Div(c, r)""",
    "pytorch rms": """s = Pow(x, two) v = ReduceMean<axes=[1]>(s) p = Add(v, eps) r = Sqrt(p)
        i = Div(two, r) n = Mul(x, i)""",
}


@pytest.mark.parametrize("spelling", NORMS)
def test_a_norm_is_known_by_what_it_computes(convert, spelling):
    graph = f"(float[2,512] x) => (float[2,512] y) {{ {NORMS[spelling]} y = Tanh(n) }}"
    numbers = {"zero": 0, "eps": 1e-5, "two": 2, "count": 512, "minus_half": -0.5}
    weights = {name: np.float32(value) for name, value in numbers.items()}
    weights |= {"axes": np.int64([1]), "rows": np.int64([2, 512])}
    half = convert(save_model("m.onnx", graph, weights), "fp16")
    assert half.report["nodes"]["fp16"] == 1
    assert error_on({"x": normal(2, 512) + np.float32(50)}) < 0.005


def test_a_short_variance_by_difference_cancels_too(convert):
    graph = f"(float[2,16] x) => (float[2,16] n) {{ {NORMS['flax']} }}"
    convert(save_model("m.onnx", graph, {"zero": np.float32(0), "eps": np.float32(1e-5)}), "fp16")
    assert error_on({"x": normal(2, 16) + np.float32(50)}) < 0.005


def test_the_nodes_that_spoil_a_sample_are_found_and_kept(convert):
    before = " ".join(f"a{at + 1} = Neg(a{at})" for at in range(20))
    after = " ".join(f"b{at + 1} = Neg(b{at})" for at in range(20))
    graph = f"""(float[n,32] a0, float[n,1] level) => (float[n,32] b20) {{
        {before} raised = Add(a20, level)  b0 = Sub(raised, level) {after}
    }}"""
    level = np.zeros((40, 1), "f")
    level[29] = 4000
    np.savez("calib.npz", a0=normal(40, 32), level=level)
    half = convert(save_model("m.onnx", graph), "fp16", "--calib", "calib.npz")
    assert (set(half.kept), half.report["passed"]) == ({"raised", "b0"}, True)
    assert any("2 more nodes in FP32" in note and "row 29" in note for note in half.result["notes"])


def test_free_sizes_get_shapes_or_a_question(cpu, convert):
    graph = "(float[1,3,h,w] x) => (float[1,3,h,w] y) { e = Mul(x, up) s = Mul(e, up) y = Abs(s) }"
    half = convert(save_model("m.onnx", graph, {"up": np.float32(1000)}), "fp16")
    assert ("s" in half.kept, half.report["passed"]) == (True, True)
    odd = "(float[1,length] x) => (float[7,11] y) { y = Reshape(x, shape) }"
    save_model("odd.onnx", odd, {"shape": np.int64([7, 11])})
    assert "--shape" in cpu.error("convert", "odd.onnx", "--precision", "fp16", "-o", "o.onnx")
