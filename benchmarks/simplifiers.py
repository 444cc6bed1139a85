"""`convert --rewrite all` beside onnxslim and onnxsim: the nodes left, the time and the memory."""

import shlex
import tempfile
from pathlib import Path

import onnx
from harness import Words, make_parser, print_table, run_for_memory


def count_nodes(path: Path) -> int:
    nodes = onnx.load(path, load_external_data=False).graph.node
    return sum(node.op_type != "Constant" for node in nodes)


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("models", type=Path, nargs="+")
    parser.add_argument("--onnxslim", type=shlex.split, required=True, help="the command")
    parser.add_argument("--onnxsim", type=shlex.split, required=True, help="the command")
    arguments = parser.parse_args()
    rows = [["Model", "Tool", "Nodes", "Seconds", "MiB"]]
    for model in arguments.models:
        rows.append([model.stem, "As exported", str(count_nodes(model)), "", ""])
        ours: Words = [*arguments.trtdyno, "convert", model, "--rewrite=all"]
        # Neither peer runs the model by default.
        tools: dict[str, Words] = {
            "trtdyno": [*ours, "-o"],
            "trtdyno --no-check": [*ours, "--no-check", "-o"],
            "onnxslim": [*arguments.onnxslim, model],
            "onnxsim": [*arguments.onnxsim, model],
        }
        for name, command in tools.items():
            with tempfile.TemporaryDirectory() as folder:
                result = Path(folder) / "result.onnx"
                seconds, peak = run_for_memory([*command, result])
                rows.append(["", name, str(count_nodes(result)), f"{seconds:.2f}", str(peak >> 20)])
    print_table(rows)


if __name__ == "__main__":
    main()
