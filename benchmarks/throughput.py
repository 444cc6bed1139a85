"""Pipelined throughput beside trtexec's on as many streams, with CUDA graphs on."""

import re
from itertools import product
from pathlib import Path
from statistics import median

from harness import Words, make_parser, print_table, run, run_trtdyno


def ours(trtdyno: Words, engine: Path, streams: int, copies: bool) -> float:
    options = [f"--streams={streams}", "--cuda-graph", "--duration=1s", *["--copies"] * copies]
    (result,) = run_trtdyno([*trtdyno, "bench", engine, *options]).report["results"]
    return float(result["throughput"]["inferences_per_s"])


def theirs(trtexec: Path, engine: Path, streams: int, copies: bool) -> float:
    options = [
        f"--streams={streams}",
        "--useCudaGraph",
        "--duration=1",
        *["--noDataTransfers"] * (not copies),
    ]
    return float(
        re.findall(
            r"Throughput: ([\d.]+) qps", run([trtexec, f"--loadEngine={engine}", *options]).log
        )[0]
    )


def main() -> None:
    parser = make_parser(__doc__, trtexec=True)
    parser.add_argument("engine", type=Path)
    parser.add_argument("--streams", type=int, nargs="+", default=[2, 4])
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    rows = [["Streams", "Copies", "trtdyno, /s", "trtexec, /s", "Ratio"]]
    for streams, copies in product(arguments.streams, (False, True)):
        load = (arguments.engine, streams, copies)
        pairs = [
            (ours(arguments.trtdyno, *load), theirs(arguments.trtexec, *load))
            for _ in range(arguments.runs)
        ]
        our_rate, their_rate = map(median, zip(*pairs, strict=True))
        rows.append(
            [
                str(streams),
                "on" if copies else "off",
                f"{our_rate:.0f}",
                f"{their_rate:.0f}",
                f"{our_rate / their_rate:.1%}",
            ]
        )
    print_table(rows)


if __name__ == "__main__":
    main()
