"""A decoder in INT4 beside ONNX Runtime's 4-bit quantiser, in blocks of the same size.

The model is optimum's export with its cache, beside its tokenizer.json. Agreement is with FP32's
next token, as written on the CPU and, with --gpu, on TensorRT-RTX and ONNX Runtime's CUDA.
Calibration takes the first half of the text, and agreement the second.
"""

from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from harness import Words, make_parser, print_table, run, run_trtdyno

LENGTH, ROWS = 128, 16
# On a GPU a row goes in pieces, through the engine's own caches.
AT_ONCE = 8
PEER = "ONNX Runtime"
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


def next_tokens_in_steps(inferencer: Any, row: dict[str, Any]) -> Any:  # noqa: ANN401
    caches = {name: values for name, values in row.items() if name.startswith("past")}
    tokens = []
    for end in range(AT_ONCE, LENGTH + 1, AT_ONCE):
        step = {name: row[name][:, end - AT_ONCE : end] for name in ("input_ids", "position_ids")}
        outputs = inferencer.run(step | caches | {"attention_mask": row["attention_mask"][:, :end]})
        caches = {name: outputs[name.replace("past_key_values", "present")] for name in caches}
        tokens.append(outputs["logits"][0].argmax(-1))
    return np.concatenate(tokens)


def try_on_gpu(
    trtdyno: Words, model: Path, backend: str, inputs: dict[str, Any]
) -> tuple[Any, float]:
    """The next tokens, and the milliseconds for each new one."""
    options, keywords = ["--backend", backend, f"--generate={AT_ONCE}:{LENGTH}"], {}
    if backend == "tensorrt-rtx":
        run([*trtdyno, "build", model, *options, "-o", model.with_suffix(".engine")])
        model, keywords = model.with_suffix(".engine"), {"runtime_cache": f"{model}.kernels"}
        options += ["--runtime-cache", keywords["runtime_cache"]]
    inferencer = import_module("trtdyno").Inferencer(model, backend=backend, **keywords)
    rows = ({name: values[at : at + 1] for name, values in inputs.items()} for at in range(ROWS))
    tokens = np.array([next_tokens_in_steps(inferencer, row) for row in rows])

    (result,) = run_trtdyno([*trtdyno, "bench", model, *options, "--max-time=3s"]).report["results"]
    return tokens, result["generation"]["token_ms"]["median"]


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("text", type=Path)
    parser.add_argument("folder", type=Path, help="for the variants; those in it are used again")
    parser.add_argument("--gpu", action="store_true")
    given = parser.parse_args()
    tokenizer = import_module("tokenizers").Tokenizer.from_file(
        f"{given.model.parent}/tokenizer.json"
    )
    ids = np.array(tokenizer.encode(given.text.read_text()).ids)
    calibration, held = (half[: ROWS * LENGTH].reshape(ROWS, -1) for half in np.array_split(ids, 2))
    inputs = prompts(given.model, held)
    expected = next_tokens(given.model, inputs)
    given.folder.mkdir(exist_ok=True)
    np.savez(given.folder / "calib.npz", **prompts(given.model, calibration))
    calib: Words = ["--calib", given.folder / "calib.npz"]
    ours: dict[str, Words] = (
        {
            "fp16": ["--precision=fp16", *calib],
            "int4": ["--precision=int4", *calib],
        }
        if given.gpu
        else {
            "fp32+int4": ["--precision=fp32+int4", *calib],
            "fp32+int4, no data": ["--precision=fp32+int4", "--no-check"],
        }
    )
    print_table([["Variant", "MiB", "Same next token", "On a GPU, ms for each token"]])
    for name in [*ours, PEER]:
        target, speed = given.folder / f"{name}.onnx", ""
        if not target.exists() and name == PEER:
            quantise_by_peer(given.model, target)
        elif not target.exists():
            run([*given.trtdyno, "convert", given.model, *ours[name], "-o", target])
        if given.gpu:
            backend = "ort-cuda" if name == PEER else "tensorrt-rtx"
            tokens, ms = try_on_gpu(given.trtdyno, target, backend, inputs)
            speed = f"{ms:.2f} on {backend}"
        else:
            tokens = next_tokens(target, inputs)
        size, same = target.stat().st_size / 2**20, np.mean(tokens == expected)
        print(f"| {name} | {size:.0f} | {same:.1%} | {speed} |", flush=True)


if __name__ == "__main__":
    main()
