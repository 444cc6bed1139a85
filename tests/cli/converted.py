"""What the tests of conversions share."""

import numpy as np
import onnx

RANDOM = np.random.RandomState()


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
