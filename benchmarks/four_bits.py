"""A decoder in INT4 beside ONNX Runtime's 4-bit quantiser, in blocks of the same size.

The model is optimum's export with its cache, beside its tokenizer.json. Agreement is with FP32's
next token, on the CPU and as written. Calibration takes the first half of the text, and agreement
the second.
"""

import tempfile
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from harness import make_parser, print_table, run

LENGTH, ROWS = 128, 16
runtime = import_module("onnxruntime")


def prompts(model: Path, ids: Any) -> dict[str, Any]:  # noqa: ANN401
    """With an empty cache."""
    inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids)}
    inputs["position_ids"] = inputs["attention_mask"].cumsum(1) - 1
    for port in onnx.load(model).graph.input[3:]:
        _, heads, _, width = (axis.dim_value for axis in port.type.tensor_type.shape.dim)
        inputs[port.name] = np.zeros((len(ids), heads, 0, width), "f")
    return inputs


def next_tokens(model: Path, inputs: dict[str, Any]) -> Any:  # noqa: ANN401
    options = runtime.SessionOptions()
    options.add_session_config_entry("session.disable_quant_qdq", "1")
    return runtime.InferenceSession(model, options).run(["logits"], inputs)[0].argmax(-1)


def quantise_by_peer(model: Path, target: Path) -> None:
    """It too leaves the last layer, whose weights are the embedding's."""
    peer = import_module("onnxruntime.quantization.matmul_nbits_quantizer")
    quantiser = peer.MatMulNBitsQuantizer(
        onnx.load(model), block_size=64, is_symmetric=True, nodes_to_exclude=["/lm_head/MatMul"]
    )
    quantiser.process()
    onnx.save(quantiser.model.model, target)


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("text", type=Path)
    given = parser.parse_args()
    tokenizer = import_module("tokenizers").Tokenizer.from_file(
        f"{given.model.parent}/tokenizer.json"
    )
    ids = np.array(tokenizer.encode(given.text.read_text()).ids)
    calibration, held = (half[: ROWS * LENGTH].reshape(ROWS, -1) for half in np.array_split(ids, 2))
    inputs = prompts(given.model, held)
    expected = next_tokens(given.model, inputs)
    with tempfile.TemporaryDirectory() as folder:
        np.savez(f"{folder}/c.npz", **prompts(given.model, calibration))
        calib = ["--calib", f"{folder}/c.npz"]
        target = Path(folder) / "q.onnx"
        convert = [*given.trtdyno, "convert", given.model, "--precision=fp32+int4", "-o", target]
        ways: dict[str, Callable[[], object]] = {
            "trtdyno, --calib": lambda: run([*convert, *calib]),
            "trtdyno, no data": lambda: run([*convert, "--no-check"]),
            "ONNX Runtime": lambda: quantise_by_peer(given.model, target),
        }
        print_table([["Quantiser", "MiB, the rest in FP32", "Same next token"]])
        for name, quantise in ways.items():
            quantise()
            same = np.mean(next_tokens(target, inputs) == expected)
            print(f"| {name} | {target.stat().st_size / 2**20:.0f} | {same:.1%} |", flush=True)


if __name__ == "__main__":
    main()
