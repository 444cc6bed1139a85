"""Small pieces of real architectures with random weights, and Q/DQ placed by hand.

A placement is a set of words, each of which quantises one kind of place. A few change the block
instead: mask or square-mask, smoothing, packed projections, and PyTorch's prescaling of attention
and its NaN guard.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import helper, numpy_helper

WIDTH, HEADS = 768, 12


class Builder:
    def __init__(self, placement: set[str]) -> None:
        self.placement = placement
        self.used: set[str] = set()
        self.random = np.random.default_rng(0)
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self.pairs: dict[str, str] = {}
        self.masks: dict[str, Sequence[int]] = {}

    def has(self, *words: str) -> bool:
        if found := self.placement.issuperset(words):
            self.used.update(words)
        return found

    def constant(self, value: ArrayLike, dtype: str = "f") -> str:
        name = f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value, dtype), name))
        return name

    def __call__(self, operator: str, *inputs: str, **attributes: Any) -> str:  # noqa: ANN401
        name = f"{operator}{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], name, **attributes))
        return name

    def qdq(self, value: str, place: str, scale: ArrayLike = 0.03, **axis: int) -> str:
        if self.has(place) and value not in self.pairs:
            terms = self.constant(scale), self.constant(np.zeros_like(scale), "i1")
            levels = self("QuantizeLinear", value, *terms, **axis)
            self.pairs[value] = self("DequantizeLinear", levels, *terms, **axis)
        return self.pairs[value] if self.has(place) else value

    def vector(self, size: int, mean: float = 0) -> str:
        return self.constant(self.random.normal(mean, 0.1, size))

    def linear(self, x: str, depth: int, width: int, place: str) -> str:
        w = self.random.normal(size=(depth, width)) / depth**0.5
        if self.is_convolved(place):
            return self.conv(x, [width, depth, 1, 1], place=place)
        x = self.qdq(self.cast(x, "casts", "f"), place)
        weights = self.qdq(self.constant(w), place, abs(w).max(0) / 127, axis=1)
        return self.cast(self("Add", self("MatMul", x, weights), self.vector(width)), "casts", "e")

    def smoothed(self, x: str, *shape: int) -> str:
        if not self.has("smoothing"):
            return x
        return self("Mul", x, self.constant(1 + self.random.random(shape)))

    def is_convolved(self, place: str) -> bool:
        return self.has("pointwise", place)

    def cast(self, value: str, place: str, dtype: str) -> str:
        to = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        return self("Cast", value, to=to) if self.has(place) else value

    def reshape(self, value: str, shape: Sequence[int]) -> str:
        return self("Reshape", value, self.constant(shape, "i8"))

    def scalar(self, value: float) -> str:
        """In the type that the products give."""
        return self.constant(value, "e" if self.has("casts") else "f")

    def norm(self, x: str) -> str:
        centred = self("Sub", x, self("ReduceMean", x, axes=[-1]))
        variance = self("ReduceMean", self("Pow", centred, self.constant(2)), axes=[-1])
        unit = self("Div", centred, self("Sqrt", self("Add", variance, self.constant(1e-5))))
        return self("Add", self("Mul", unit, self.vector(WIDTH, 1)), self.vector(WIDTH))

    def conv(
        self, x: str, shape: Sequence[int], stride: int = 1, group: int = 1, place: str = ""
    ) -> str:
        w = self.random.normal(size=shape) / np.prod(shape[1:]) ** 0.5
        place = place or ("depthwise" if group > 1 else "convolutions")
        weights = self.qdq(self.constant(w), place, abs(w).max((1, 2, 3)) / 127, axis=0)
        form = {"kernel_shape": shape[2:], "pads": [shape[2] // 2] * 4, "strides": [stride] * 2}
        return self("Conv", self.qdq(x, place), weights, self.vector(shape[0]), group=group, **form)

    def silu(self, x: str) -> str:
        return self("Mul", x, self("Sigmoid", x))

    def model(self, shape: Sequence[int], output: str) -> onnx.ModelProto:
        *inputs, y = (
            helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, extents)
            for name, extents in ({"x": shape} | self.masks | {output: [None] * len(shape)}).items()
        )
        graph = helper.make_graph(self.nodes, "block", inputs, [y], self.constants)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)


def as_pixels(add: Builder, x: str, place: str) -> str:
    return add.reshape(x, [-1, WIDTH, 1, 1]) if add.is_convolved(place) else x


def as_tokens(add: Builder, x: str, place: str, shape: list[int]) -> str:
    return add.reshape(x, shape) if add.is_convolved(place) else x


def attention_shares(add: Builder, q: str, k: str, batch: int, tokens: int) -> str:
    if add.has("prescaling"):
        q, k = (add("Mul", value, add.scalar(8**-0.5)) for value in (q, k))
    scores = add.qdq(add("MatMul", add.qdq(q, "attention"), add.qdq(k, "attention")), "scores")
    if not add.has("prescaling"):
        scores = add("Div", scores, add.scalar(8))
    if add.has("mask") or add.has("square-mask"):
        add.masks["mask"] = [batch, 1, 1 if add.has("mask") else tokens, tokens]
        scores = add("Add", scores, "mask")
    shares = add("Softmax", scores, axis=-1)
    if add.has("guard"):
        shares = add("Where", add("IsNaN", shares), add.scalar(0), shares)
    return add.qdq(shares, "attention", 1 / 127)


def project(add: Builder, x: str, shape: list[int]) -> list[str]:
    """The queries, transposed keys and values, by head. timm has one product for all three."""
    heads = [HEADS, WIDTH // HEADS]
    if not add.has("packed"):
        parts = (add.linear(x, WIDTH, WIDTH, "projections") for _ in range(3))
        orders = ([0, 2, 1, 3], [0, 2, 3, 1], [0, 2, 1, 3])
        return [
            add("Transpose", add.reshape(part, shape[:2] + heads), perm=order)
            for part, order in zip(parts, orders, strict=True)
        ]
    packed = add.reshape(add.linear(x, WIDTH, 3 * WIDTH, "projections"), [*shape[:2], 3, *heads])
    packed = add("Transpose", packed, perm=[2, 0, 3, 1, 4])
    q, k, v = (add("Gather", packed, add.constant(at, "i8")) for at in range(3))
    return [q, add("Transpose", k, perm=[0, 1, 3, 2]), v]


def attention(add: Builder, x: str, shape: list[int]) -> str:
    q, k, v = project(add, as_pixels(add, add.smoothed(x, WIDTH), "projections"), shape)
    mixed = add("MatMul", attention_shares(add, q, k, *shape[:2]), add.qdq(v, "attention"))
    mixed = add.smoothed(add.reshape(add("Transpose", mixed, perm=[0, 2, 1, 3]), shape), WIDTH)
    y = add.linear(as_pixels(add, mixed, "projections"), WIDTH, WIDTH, "projections")
    return as_tokens(add, y, "projections", shape)


def mlp(add: Builder, x: str, shape: list[int]) -> str:
    y = add.linear(as_pixels(add, add.smoothed(x, WIDTH), "mlp"), WIDTH, 4 * WIDTH, "mlp")
    gate = add("Add", add("Erf", add("Div", y, add.scalar(2**0.5))), add.scalar(1))
    y = add.smoothed(add("Mul", add("Mul", y, gate), add.scalar(0.5)), 4 * WIDTH)
    return as_tokens(add, add.linear(y, 4 * WIDTH, WIDTH, "mlp"), "mlp", shape)


def residual(add: Builder, branch: str, shortcut: str) -> str:
    return add("Add", add.qdq(add.cast(branch, "casts", "f"), "sums"), add.qdq(shortcut, "sums"))


def vit(add: Builder) -> onnx.ModelProto:
    """One of ViT-B/16's blocks, at batch 64."""
    shape = [64, 197, WIDTH]
    x = residual(add, attention(add, add.norm("x"), shape), "x")
    return add.model(shape, residual(add, mlp(add, add.norm(x), shape), x))


def bert(add: Builder) -> onnx.ModelProto:
    """One of BERT-base's blocks, on 128 texts of 128 tokens."""
    shape = [128, 128, WIDTH]
    x = add.norm(residual(add, attention(add, "x", shape), "x"))
    return add.model(shape, add.norm(residual(add, mlp(add, x, shape), x)))


def yolo(add: Builder) -> onnx.ModelProto:
    """Two of YOLOv8s's C2f stages, with a step down and up between them, at batch 32."""

    def stage(x: str, depth: int) -> str:
        both = add.silu(add.conv(x, [128, depth, 1, 1]))
        kept, y = f"{both}_0", f"{both}_1"
        add.nodes.append(helper.make_node("Split", [both], [kept, y], f"{both}_split", axis=1))
        z = add.silu(add.conv(add.silu(add.conv(y, [64, 64, 3, 3])), [64, 64, 3, 3]))
        return add.silu(
            add.conv(add("Concat", kept, y, add("Add", z, y), axis=1), [128, 192, 1, 1])
        )

    x = stage("x", 64)
    small = add.silu(add.conv(x, [128, 128, 3, 3], stride=2))
    nearest = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
    large = add("Resize", small, "", add.constant([1, 1, 2, 2]), mode="nearest", **nearest)
    y = stage(add("Concat", large, x, axis=1), 256)
    return add.model([32, 64, 80, 80], add.conv(y, [64, 128, 1, 1]))


def mbconv(add: Builder) -> onnx.ModelProto:
    """Two of EfficientNet-B0's blocks, at batch 128."""
    x = add.conv("x", [40, 40, 1, 1])
    for _ in range(2):
        y = add.silu(add.conv(x, [240, 40, 1, 1]))
        y = add.smoothed(y, 240, 1, 1)
        y = add.qdq(add.silu(add.conv(y, [240, 1, 3, 3], group=240)), "excitation")
        squeezed = add.silu(add.conv(add("GlobalAveragePool", y), [10, 240, 1, 1], place="gates"))
        gate = add("Sigmoid", add.conv(squeezed, [240, 10, 1, 1], place="gates"))
        y = add("Mul", y, add.qdq(gate, "excitation"))
        x = add("Add", add.conv(y, [40, 240, 1, 1]), add.qdq(x, "convolutions"))
    return add.model([128, 40, 28, 28], add.conv(x, [40, 40, 1, 1]))


BLOCKS: dict[str, Callable[[Builder], onnx.ModelProto]] = {
    "vit": vit,
    "bert": bert,
    "yolo": yolo,
    "mbconv": mbconv,
}
