"""How many of architectures.py's exports a TensorRT takes, with and without `repair`.

Each file is tried as it is, repaired, and after onnxslim. With `--step check`, an engine counts if
its outputs match FP32's.
"""

import shlex
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import Words, make_parser, print_table

WAYS = ["none", "onnxslim", "repair", "all"]


def passes(command: Words) -> bool:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0 and "--rewrite=none" not in command:
        print(
            f"{shlex.join(map(str, command))}\n{done.stdout[-300:]}{done.stderr[-700:]}", flush=True
        )
    return done.returncode == 0


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("models", type=Path, nargs="+")
    parser.add_argument("--step", choices=["parse", "build", "check"], default="check")
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=WAYS)
    parser.add_argument("--onnxslim", type=shlex.split, default=["onnxslim"], help="the command")
    parser.add_argument("--options", type=shlex.split, default=[], help="for trtdyno")
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()

    def attempt(model: Path, way: str) -> bool:
        with tempfile.TemporaryDirectory() as folder:
            slim = Path(folder) / model.name
            if way == "onnxslim" and not passes([*arguments.onnxslim, model, slim]):
                return False
            steps: dict[str, Words] = {
                "parse": ["inspect", "--network"],
                "build": ["build", "--no-cache", "-o", f"{folder}/m.engine"],
                "check": ["check", "--against", model],
            }
            given: Words = (
                [slim, "--rewrite=none"] if way == "onnxslim" else [model, f"--rewrite={way}"]
            )
            return passes([*arguments.trtdyno, *steps[arguments.step], *given, *arguments.options])

    print_table([["Rewrite", f"Pass of {len(arguments.models)}", "Fail"]])
    for way in arguments.ways:
        with ThreadPoolExecutor(arguments.jobs) as pool:
            passed = list(pool.map(attempt, arguments.models, [way] * len(arguments.models)))
        failed = [
            model.stem for model, one in zip(arguments.models, passed, strict=True) if not one
        ]
        print(f"| {way} | {sum(passed)} | {' '.join(failed)} |", flush=True)


if __name__ == "__main__":
    main()
