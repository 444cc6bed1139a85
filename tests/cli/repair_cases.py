"""Models that some TensorRT refuses or misreads, by the rewrite that mends each."""

from dataclasses import dataclass, field

import numpy as np
from converted import normal
from support import save_model


@dataclass
class Case:
    rewrite: str
    graph: str
    weights: dict = field(default_factory=dict)
    opset: int = 17
    options: tuple = ()
    target: str = "tensorrt-rtx-1.6"
    error: float = 1e-4
    """Of the largest output."""

    def save(self):
        return save_model("m.onnx", self.graph, self.weights, self.opset)


def ints(*values):
    return np.array(values, np.int64)


def levels(dtype, *shape):
    limits = np.iinfo(dtype)
    return np.random.default_rng(shape).integers(limits.min + 1, limits.max, shape).astype(dtype)


def for_8(rewrite, graph, weights=None, opset=18, **more):
    return Case(rewrite, graph, weights or {}, opset, target="tensorrt-8.5", **more)


def quantised_layer(zero, scales=0.01, weight_zero=None, bias="Identity(real)"):
    weight_zero = np.int8(0) if weight_zero is None else weight_zero
    graph = f"""(float[8,32] x) => (float[8,16] y) {{
        q = QuantizeLinear(x, s, z)  d = DequantizeLinear(q, s, z)
        w = DequantizeLinear<axis=0>(wq, ws, wz)  b = {bias}  y = Gemm<transB=1>(d, w, b) }}"""
    weights = {"s": np.float32(0.02), "z": zero, "wq": levels(weight_zero.dtype, 16, 32)}
    weights |= {"ws": np.full(16, scales, "f"), "wz": np.full(16, weight_zero)}
    weights["both"] = weights["s"] * weights["ws"][0]
    return graph, weights | {"real": normal(16), "whole": levels("i2", 16).astype("i")}


SHAPES = {
    "queries tiled over the batch": for_8(
        "repeated-constants",
        """(float[3,5,8] x) => (float[3,5,8] y) { all = Tile(queries, times)  y = Add(x, all) }""",
        {"queries": normal(1, 5, 8), "times": ints(3, 1, 1)},
        opset=17,
    ),
    "queries tiled over a free batch": for_8(
        "repeated-constants",
        """(float[n,5,8] x) => (float[n,5,8] y) { shape = Shape(x)  batch = Gather(shape, first)
            times = Concat<axis=0>(batch, ones)  all = Tile(queries, times)  y = Add(x, all) }""",
        {"queries": normal(1, 5, 8), "first": ints(0), "ones": ints(1, 1)},
        opset=17,
    ),
    "queries stored for each sample": for_8(
        "repeated-constants",
        "(float[3,5,8] x) => (float[3,5,8] y) { y = Sub(queries, x) }",
        {"queries": np.tile(normal(1, 5, 8), (3, 1, 1))},
        opset=17,
    ),
    "queries that folding repeats": for_8(
        "repeated-constants",
        """(float[3,100,64] x) => (float[3,100,64] y) {
            all = Tile(queries, times)  waves = Sin(all)  y = Add(x, waves) }""",
        {"queries": normal(1, 100, 64), "times": ints(3, 1, 1)},
        opset=17,
        options=("--rewrite=all",),
    ),
    "scalar of an empty shape": for_8(
        "empty-shapes",
        """(float[2,4] x) => (float[2,4] y) {
            c = ConstantOfShape<value=float[1] {3}>(none)  y = Mul(x, c) }""",
        {"none": np.int64([])},
        opset=13,
    ),
    "reduce axes": Case(
        "constant-operands",
        """(float[n,5,6] x) => (float[n,5,1] y) {
        s = Shape(x)  r = Shape(s)  axes = Sub(r, one)  y = ReduceMax(x, axes) }""",
        {"one": ints(1)},
        18,
    ),
    "squeeze": Case(
        "squeeze-axes",
        "(float[n,1,6] x) => (float[n,6] y) { r = Relu(x)  y = Squeeze(r) }",
        options=("--batch", 3),
    ),
    "if": Case(
        "known-branches",
        """(float[n,c] x) => (float[n,c] y) { s = Shape<start=1>(x)  single = Equal(s, one)
        y = If(single) <then_branch = a () => (float[n] p) { p = Squeeze(x, one) },
                        else_branch = b () => (float[n,c] q) { q = Neg(x) }> }""",
        {"one": ints(1)},
        options=("--shape", "x:2x5"),
    ),
    "topk": for_8(
        "constant-operands",
        """(float[2,n] x) => (float[2,k] y) {
        s = Shape(x)  n = Gather(s, one)  k = Div(n, two)  y, i = TopK(x, k) }""",
        {"one": ints(1), "two": ints(2)},
        options=("--shape", "x:2x10"),
    ),
    "shape slice": for_8(
        "misread-attributes",
        """(float[n,4,6] x) => (float[n,24] y) {
        b = Shape<end=1>(x)  s = Concat<axis=0>(b, rest)  y = Reshape(x, s) }""",
        {"rest": ints(24)},
    ),
    "trilu": for_8(
        "misread-attributes", "(float[n,2,5,5] x) => (float[n,2,5,5] y) { y = Trilu(x) }"
    ),
}
OPERATORS = {
    "reduce of 18": for_8(
        "older-opset",
        "(float[n,4,6] x) => (float[n,4,1] y) { y = ReduceMean(x, a) }",
        {"a": ints(-1)},
    ),
    "uneven split": for_8(
        "older-opset",
        "(float[n,7] x) => (float[n,1] y) { a, b, y = Split<axis=1, num_outputs=3>(x) }",
    ),
    "pad axes": for_8(
        "older-opset",
        """(float[n,3,4] x) => (float[n,3,7] y) { y = Pad(x, pads, "", axes) }""",
        {"pads": ints(1, 2), "axes": ints(-1)},
    ),
    "resize axes": for_8(
        "older-opset",
        """(float[n,2,3,4] x) => (float[n,2,6,5] y) {
        y = Resize<mode="linear", axes=[3,2], antialias=0>(x, "", "", sizes) }""",
        {"sizes": ints(5, 6)},
    ),
    "layer norm": for_8(
        "norms",
        "(float[n,4,6] x) => (float[n,4,6] y) { y = LayerNormalization<axis=1>(x, g, b) }",
        {"g": normal(4, 6), "b": normal(4, 6)},
    ),
    "group norm": for_8(
        "norms",
        """(float[n,6,3,3] x) => (float[n,6,3,3] y) {
        y = GroupNormalization<num_groups=2>(x, g, b) }""",
        {"g": normal(6), "b": normal(6)},
        21,
    ),
    "rms norm": for_8(
        "norms",
        "(float[n,8] x) => (float[n,8] y) { y = RMSNormalization(x, g) }",
        {"g": normal(8)},
        23,
    ),
    "gelus and mish": for_8(
        "activations",
        """(float[n,8] x) => (float[n,8] y) {
        a = Gelu(x)  b = Gelu<approximate="tanh">(a)  c = Mish(b)  y = CastLike(c, x) }""",
        opset=20,
    ),
    "attention": for_8(
        "function-operators",
        """(float[n,4,5,8] q, float[n,2,5,8] k) => (float[n,4,5,8] y) {
        y = Attention<is_causal=1>(q, k, k) }""",
        opset=23,
    ),
    "rotary": for_8(
        "function-operators",
        "(float[1,2,5,8] x) => (float[1,2,5,8] y) { y = RotaryEmbedding(x, c, s) }",
        {"c": normal(1, 5, 4), "s": normal(1, 5, 4)},
        23,
    ),
    "affine grid": Case(
        "function-operators",
        "(float[2,2,3] x) => (float[2,4,5,2] y) { y = AffineGrid(x, size) }",
        {"size": ints(2, 1, 4, 5)},
        20,
    ),
    "antialias": Case(
        "antialiased-resize",
        """(float[n,2,20,14] x) => (float[n,2,8,7] y) {
        y = Resize<mode="cubic", antialias=1>(x, "", scales) }""",
        {"scales": np.array([1, 1, 0.4, 0.5], "f")},
        18,
    ),
    "col2im": Case(
        "col2im",
        """(float[n,12,12] x) => (float[n,2,6,7] y) {
        y = Col2Im<strides=[2,2], pads=[0,1,0,1]>(x, image, block) }""",
        {"image": ints(6, 7), "block": ints(2, 3)},
        18,
    ),
    "sequence": Case(
        "sequences",
        """(float[n,3,4] x) => (float[n,4,3] y) { s = SplitToSequence<axis=1, keepdims=0>(x)
        last = SequenceAt(s, back)  t = SequenceErase(s)  u = SequenceInsert(t, last, front)
        y = ConcatFromSequence<axis=2, new_axis=1>(u) }""",
        {"back": np.int64(-1), "front": np.int64(0)},
    ),
    "uint8": Case(
        "narrow-integers",
        """(uint8[n,4,3] x) => (uint8[n,3,4] y) {
        t = Transpose<perm=[0,2,1]>(x)  y = Add(t, much) }""",
        {"much": np.uint8(200)},
    ),
    "int16": Case(
        "narrow-integers",
        """(float[n,4] x) => (float[4,n] y) {
        a = Mul(x, many)  w = Cast<to=5>(a)  t = Transpose(w)  y = Cast<to=1>(t) }""",
        {"many": np.float32(100)},
    ),
}
FUSED = {
    "matmul": Case(
        "fused-operators",
        """(float[n,6,4] x) => (float[n,4,4] y) {
        y = com.microsoft.FusedMatMul<alpha=0.5, transA=1>(x, x) }""",
    ),
    "conv": Case(
        "fused-operators",
        """(float[n,2,6,6] x) => (float[n,3,4,4] y) { y = com.microsoft.FusedConv<
        activation="Clip", activation_params=[-0.5, 1.0]>(x, w) }""",
        {"w": normal(3, 2, 3, 3)},
    ),
    "gelus": Case(
        "fused-operators",
        """(float[n,8] x) => (float[n,8] y) { a = com.microsoft.BiasGelu(x, b)
        c = com.microsoft.FastGelu(a, b)  y = com.microsoft.QuickGelu(c) }""",
        {"b": normal(8)},
        12,
    ),
    "embedding and attention": Case(
        "fused-attention",
        """(float[3,5] x) => (float[3,5,8] y) { a = Abs(x)  ids = Cast<to=6>(a)
        e, unused = com.microsoft.EmbedLayerNormalization(ids, "", words, places, "", g, g)
        y = com.microsoft.Attention<num_heads=2>(e, w, b, lengths) }""",
        {"words": normal(9, 8), "places": normal(7, 8), "g": normal(8), "w": normal(8, 24)}
        | {"b": normal(24), "lengths": np.array([5, 2, 3], "i")},
    ),
    "several heads": Case(
        "fused-attention",
        """(float[n,5,8] x) => (float[n,5,8] y) { k = Neg(x)
        y = com.microsoft.MultiHeadAttention<num_heads=4, unidirectional=1>(x, k, x, b) }""",
        {"b": normal(24)},
    ),
    "skip norm": Case(
        "fused-operators",
        """(float[n,3,8] x) => (float[n,3,8] y) { r = Relu(x)
        y = com.microsoft.SkipLayerNormalization<epsilon=0.001>(x, r, g, b, b) }""",
        {"g": normal(8), "b": normal(8)},
        12,
    ),
}
QUANTISED = {
    "int32 bias": Case(
        "symmetric-qdq", *quantised_layer(np.int8(0), bias="DequantizeLinear(whole, both)")
    ),
    "gain for each channel": for_8(
        "gain-before-qdq",
        """(float[2,4,3,3] x) => (float[2,4,3,3] y) {
            m = Mul(x, gains)  q = QuantizeLinear(m, s, z)  y = DequantizeLinear(q, s, z) }""",
        {"gains": normal(4, 1, 1, scale=3), "s": np.float32(0.01), "z": np.int8(0)},
        opset=13,
    ),
    "zero scale": Case("symmetric-qdq", *quantised_layer(np.int8(0), [0.01] * 15 + [0])),
    "uint8 about 128": Case(
        "symmetric-qdq", *quantised_layer(np.uint8(128), weight_zero=np.uint8(128))
    ),
    "uint8 from 0": Case("symmetric-qdq", *quantised_layer(np.uint8(0)), error=0.03),
    "zero points": Case(
        "symmetric-qdq", *quantised_layer(np.int8(-40), weight_zero=np.uint8(90)), error=0.03
    ),
}
CASES = SHAPES | OPERATORS | FUSED | QUANTISED
