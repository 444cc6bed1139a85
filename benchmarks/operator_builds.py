"""How many of ONNX's operator cases TensorRT-RTX builds, and whether rewriting changes any."""

import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path

import numpy as np
import onnx
from harness import Words, make_parser, print_table

COLUMNS = ["Build as they are", "Build repaired", "Rewritten", "Changed outputs"]


def succeeds(command: Words) -> bool:
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


def save_inputs(case: Path, path: Path) -> bool:
    """False for a case whose inputs are no tensors of numbers."""
    ports = onnx.load(case / "model.onnx").graph.input
    try:
        files = [case / f"test_data_set_0/input_{at}.pb" for at in range(len(ports))]
        arrays = [onnx.numpy_helper.to_array(onnx.load_tensor(file)) for file in files]
        named = dict(zip([port.name for port in ports], arrays, strict=True))
        np.savez(path, allow_pickle=False, **named)
    except Exception:  # Such as for a sequence or a string.
        return False
    return True


def changes_outputs(before: Path, after: Path, inputs: Path) -> bool:
    def outputs(path: Path) -> list[np.ndarray]:
        session = import_module("onnxruntime").InferenceSession(path)
        given = dict(np.load(inputs))
        for port in session.get_inputs():
            if port.type == "tensor(float)":
                given[port.name] = given[port.name].astype("f")
        return list(session.run(None, given))

    try:
        expected = outputs(before)
    except Exception:  # ONNX Runtime lacks the case.
        return False
    try:
        for new, old in zip(outputs(after), expected, strict=True):
            np.testing.assert_allclose(new, old, rtol=1e-3, atol=1e-5)
    except Exception:  # However it fails.
        return True
    return False


def try_case(trtdyno: Words, case: Path) -> list[bool]:
    model = case / "model.onnx"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        inputs = folder / "inputs.npz"
        given: Words = (
            ["--input", inputs] if save_inputs(case, inputs) and np.load(inputs).files else []
        )
        build: Words = [*trtdyno, "build", model, *given, "--backend=tensorrt-rtx", "--no-cache"]
        built = [
            succeeds([*build, f"--rewrite={way}", "-o", folder / "e"]) for way in ("none", "repair")
        ]
        rewritten, changed = False, False
        for target in ("tensorrt-8.5", "tensorrt-rtx-1.6"):
            path = folder / f"{target}.onnx"
            options = ["--rewrite=all", "--no-check", f"--target={target}"]
            if not succeeds([*trtdyno, "convert", model, *options, "-o", path]):
                continue
            if onnx.load(path).graph.node != onnx.load(model).graph.node:
                rewritten = True
                is_random = "bernoulli" in case.name
                changed |= (
                    inputs.exists() and not is_random and changes_outputs(model, path, inputs)
                )
    return [*built, rewritten, changed]


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("cases", type=Path, help="ONNX's backend/test/data/node")
    parser.add_argument("--jobs", type=int, default=2)
    arguments = parser.parse_args()
    import_module("onnxruntime").set_default_logger_severity(4)
    cases = sorted(path.parent for path in arguments.cases.glob("*/model.onnx"))
    with ThreadPoolExecutor(arguments.jobs) as pool:
        found = list(pool.map(try_case, [arguments.trtdyno] * len(cases), cases))
    counts = [str(sum(column)) for column in zip(*found, strict=True)]
    print_table([["Cases", *COLUMNS], [str(len(cases)), *counts]])
    for case, (plain, repaired, _, changed) in zip(cases, found, strict=True):
        if changed or (plain and not repaired):
            print(case.name, "has other outputs" if changed else "builds only as it is")


if __name__ == "__main__":
    main()
