"""Writes chain50.onnx and chain51.onnx: so many equal convolutions, and so a gap of 2%."""

import numpy as np
import onnx
import onnx.parser

TENSOR = "float16[16,256,28,28]"


def main() -> None:
    weights = np.random.default_rng(0).normal(0, 0.02, (256, 256, 3, 3)).astype(np.float16)
    for depth in (50, 51):
        nodes = " ".join(f"x{i + 1} = Conv <pads = [1, 1, 1, 1]> (x{i}, w)" for i in range(depth))
        model = onnx.parser.parse_model(
            f'<ir_version: 8, opset_import: ["" : 13]> '
            f"chain ({TENSOR} x0) => ({TENSOR} x{depth}) {{ {nodes} }}"
        )
        model.graph.initializer.append(onnx.numpy_helper.from_array(weights, "w"))
        onnx.save(model, f"chain{depth}.onnx")


if __name__ == "__main__":
    main()
