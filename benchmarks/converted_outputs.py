"""Converts each model to FP16 with no sample data, then checks it against FP32 on real inputs."""

import shlex
import tempfile
from pathlib import Path

from harness import make_parser, print_table, run, run_trtdyno


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument(
        "cases",
        type=shlex.split,
        nargs="+",
        help='each a model and its inputs: "m.onnx --data val"',
    )
    arguments = parser.parse_args()
    rows = [["Model", "Backend", "Least cosine", "Largest error"]]
    for model, *inputs in arguments.cases:
        with tempfile.TemporaryDirectory() as folder:
            half = Path(folder) / "half.onnx"
            run([*arguments.trtdyno, "convert", model, "--precision=fp16", "-o", half])
            command = [*arguments.trtdyno, "check", half, "--against", model, *inputs]
            (result,) = run_trtdyno(command).report["results"]
        outputs = result["check"]["outputs"]
        rows.append(
            [
                Path(model).name,
                result["backend"]["name"],
                f"{min(output['cosine'] for output in outputs):.6f}",
                f"{max(output['relative_error'] for output in outputs):.2%}",
            ]
        )
    print_table(rows)


if __name__ == "__main__":
    main()
