"""Faults that conversions, parsers and exporters make, each planted at a random place."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import onnx
from labelled_tasks import Array
from onnx import NodeProto, TensorProto, helper, numpy_helper


class NoPlace(Exception):
    """The model has nothing that this fault could strike."""


@dataclass
class Patient:
    """A converted model, whose values and nodes still have the original's names."""

    model: onnx.ModelProto
    random: np.random.Generator
    sites: list[str]
    """The layers' outputs."""
    observe: Callable[[str], Array]
    """A value of the original, on the samples that are checked."""
    added: list[NodeProto] = field(default_factory=list)

    def pick(self, choices: list[Any]) -> Any:  # noqa: ANN401
        if not choices:
            raise NoPlace
        return choices[self.random.integers(len(choices))]

    def nodes(self, *operators: str) -> list[NodeProto]:
        return [node for node in self.model.graph.node if node.op_type in operators]

    def op(self, operator: str, *operands: Any, **attributes: Any) -> str:  # noqa: ANN401
        """An operand is a value's name or a constant."""
        output = f"fault{len(self.added)}"
        names = [v if isinstance(v, str) else f"{output}_{at}" for at, v in enumerate(operands)]
        for name, operand in zip(names, operands, strict=True):
            if not isinstance(operand, str):
                array = np.asarray(operand)
                array = array.astype("f") if array.dtype.kind == "f" else array
                self.model.graph.initializer.append(numpy_helper.from_array(array, name))
        self.added.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def change(self, value: str, how: Callable[[str], str]) -> None:
        """Every reader of `value` gets `how` of it, which computes in FP32."""
        graph = self.model.graph
        declared = {v.name: v.type.tensor_type.elem_type for v in [*graph.input, *graph.value_info]}
        wrong = self.op(
            "Cast", how(self.op("Cast", value, to=TensorProto.FLOAT)), to=declared[value]
        )
        first = next(at for at, node in enumerate(graph.node) if value in node.input)
        for node in graph.node:
            node.input[:] = [wrong if name == value else name for name in node.input]
        for node in reversed(self.added):
            graph.node.insert(first, node)

    def constant(self, value: str) -> TensorProto | None:
        """Through Q/DQ and casts."""
        sources = {n.output[0]: n for n in self.nodes("Cast", "QuantizeLinear", "DequantizeLinear")}
        while value in sources:
            value = sources[value].input[0]
        return next((t for t in self.model.graph.initializer if t.name == value), None)


Fault = Callable[[Patient], None]
FAULTS: dict[str, Fault] = {}


def fault(plant: Fault) -> Fault:
    FAULTS[plant.__name__.replace("_", " ")] = plant
    return plant


def on_a_value(how: Callable[[Patient, str, Array], str]) -> Fault:
    """`how` takes a layer's output, and what it holds in the original."""

    def plant(patient: Patient) -> None:
        site = patient.pick(patient.sites)
        seen = patient.observe(site)
        patient.change(site, lambda value: how(patient, value, seen))

    plant.__name__ = how.__name__
    return fault(plant)


def channel_axis(seen: Array) -> int:
    return 1 if seen.ndim == 4 else seen.ndim - 1


def channel_sizes(seen: Array) -> Array:
    others = tuple(axis for axis in range(seen.ndim) if axis != channel_axis(seen))
    return np.asarray(np.sqrt((seen**2).mean(others, keepdims=True)))


def replace(tensor: TensorProto, how: Callable[[Array], Array]) -> None:
    tensor.CopyFrom(numpy_helper.from_array(how(numpy_helper.to_array(tensor)), tensor.name))


def set_attribute(node: NodeProto, name: str, value: Any) -> None:  # noqa: ANN401
    others = [attribute for attribute in node.attribute if attribute.name != name]
    del node.attribute[:]
    node.attribute.extend([*others, helper.make_attribute(name, value)])


@on_a_value
def clipped_range(patient: Patient, value: str, seen: Array) -> str:
    limit = np.quantile(np.abs(seen), 0.7)
    return patient.op("Clip", value, -limit, limit)


@on_a_value
def wrong_scale_on_one_channel(patient: Patient, value: str, seen: Array) -> str:
    sizes = channel_sizes(seen)
    return patient.op("Mul", value, np.where(sizes == sizes.max(), 16.0, 1.0))


@on_a_value
def wrong_scale(patient: Patient, value: str, seen: Array) -> str:
    return patient.op("Mul", value, 4.0)


@on_a_value
def swapped_channels(patient: Patient, value: str, seen: Array) -> str:
    order = np.arange(channel_sizes(seen).size)
    pairs = len(order) // 2 * 2
    order[:pairs] ^= 1
    return patient.op("Gather", value, order, axis=channel_axis(seen))


@on_a_value
def dead_channels(patient: Patient, value: str, seen: Array) -> str:
    sizes = channel_sizes(seen)
    return patient.op("Mul", value, np.where(sizes >= np.median(sizes), 0.0, 1.0))


@on_a_value
def wrong_zero_point(patient: Patient, value: str, seen: Array) -> str:
    return patient.op("Add", value, np.abs(seen).max() / 4)


@on_a_value
def range_far_too_wide(patient: Patient, value: str, seen: Array) -> str:
    step = 64 * np.abs(seen).max() / 127
    return patient.op("Mul", patient.op("Round", patient.op("Div", value, step)), step)


def on_one_sample(patient: Patient, value: str, seen: Array, factor: float) -> str:
    """Multiplies the samples whose peak is like the highest of those that were seen."""
    second, first = np.sort(np.abs(seen).reshape(len(seen), -1).max(1))[-2:]
    flat = patient.op("Flatten", patient.op("Abs", value))
    peak = patient.op(
        "MaxPool", patient.op("Reshape", flat, [0, 1, -1]), kernel_shape=[seen[0].size]
    )
    peak = patient.op("Reshape", peak, [0] + [1] * (seen.ndim - 1))
    struck = patient.op("Greater", peak, (first + second) / 2)
    return patient.op("Mul", value, patient.op("Where", struck, factor, 1.0))


@on_a_value
def overflow_on_one_sample_in_32(patient: Patient, value: str, seen: Array) -> str:
    return on_one_sample(patient, value, seen, 1e6)


@on_a_value
def wrong_sign_on_one_sample_in_32(patient: Patient, value: str, seen: Array) -> str:
    return on_one_sample(patient, value, seen, -4.0)


@fault
def swapped_colours(patient: Patient) -> None:
    inputs = patient.model.graph.input
    image = patient.pick([v.name for v in inputs if len(v.type.tensor_type.shape.dim) == 4])
    patient.change(image, lambda value: patient.op("Gather", value, [2, 1, 0], axis=1))


@fault
def mask_ignored(patient: Patient) -> None:
    mask = patient.pick([v.name for v in patient.model.graph.input if "mask" in v.name])
    patient.change(mask, lambda value: patient.op("Max", value, 1.0))


@fault
def wrong_resize_mode(patient: Patient) -> None:
    patient.pick(patient.nodes("Resize"))
    for node in patient.nodes("Resize"):
        set_attribute(node, "mode", "linear")


@fault
def wrong_softmax_axis(patient: Patient) -> None:
    set_attribute(patient.pick(patient.nodes("Softmax")), "axis", 1)


@fault
def padding_on_one_side(patient: Patient) -> None:
    even = helper.make_attribute("pads", [1, 1, 1, 1])
    padded = [node for node in patient.nodes("Conv") if even in node.attribute]
    set_attribute(patient.pick(padded), "pads", [2, 2, 0, 0])


@fault
def activation_left_out(patient: Patient) -> None:
    patient.pick(patient.nodes("Relu", "Sigmoid", "Erf")).op_type = "Identity"


@fault
def residual_left_out(patient: Patient) -> None:
    sums = [n for n in patient.nodes("Add") if not any(map(patient.constant, n.input))]
    node = patient.pick(sums)
    node.op_type = "Identity"
    del node.input[1]


@fault
def transposed_weights(patient: Patient) -> None:
    weights = [patient.constant(node.input[1]) for node in patient.nodes("Conv", "MatMul")]
    square = [tensor for tensor in weights if tensor and tensor.dims[-1] == tensor.dims[-2] > 1]
    replace(patient.pick(square), lambda array: np.swapaxes(array, -1, -2))


@fault
def bias_left_out(patient: Patient) -> None:
    biases = [patient.constant(node.input[-1]) for node in patient.nodes("Conv", "Add")]
    replace(patient.pick([b for b in biases if b and len(b.dims) == 1]), np.zeros_like)
