"""`trtdyno bench` beside trtexec on the same engines, with CUDA graphs on and copies off."""

from dataclasses import dataclass
from pathlib import Path
from statistics import median

from harness import Words, make_parser, print_table, run_for_json, run_trtdyno


@dataclass
class Run:
    compute_ms: float
    measuring_s: float
    """Warm-up included."""
    command_s: float
    converged: bool = True


def ours(trtdyno: Words, engine: Path) -> Run:
    finished = run_trtdyno([*trtdyno, "bench", engine, "--cuda-graph"])
    (result,) = finished.report["results"]
    latency, wall = result["latency_ms"], result["wall_ms"]
    return Run(
        latency["median"],
        (wall["warmup"] + wall["measure"]) / 1000,
        finished.seconds,
        latency["converged"],
    )


def theirs(trtexec: Path, engine: Path) -> Run:
    command: Words = [trtexec, f"--loadEngine={engine}", "--useCudaGraph", "--noDataTransfers"]
    finished = run_for_json(command, "--exportTimes=")
    # Its clock starts with the warm-up.
    measuring_s = finished.report[-1]["endComputeMs"] / 1000
    return Run(
        median(query["computeMs"] for query in finished.report), measuring_s, finished.seconds
    )


def row(name: str, pairs: list[tuple[Run, Run]]) -> list[str]:
    def medians(field: str) -> list[float]:
        return [median(getattr(pair[side], field) for pair in pairs) for side in (0, 1)]

    our_ms, their_ms = medians("compute_ms")
    times = [
        f"{a:.2f} / {b:.2f} ({b / a:.1f}x)" for a, b in map(medians, ("measuring_s", "command_s"))
    ]
    converged = sum(pair[0].converged for pair in pairs)
    return [
        name,
        f"{our_ms:.4f} / {their_ms:.4f} ({our_ms / their_ms - 1:+.2%})",
        f"{converged} of {len(pairs)}",
        *times,
    ]


def main() -> None:
    parser = make_parser(__doc__, trtexec=True)
    parser.add_argument("engines", type=Path, nargs="+")
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    rows = [
        ["trtdyno / trtexec", "Compute, ms", "Converged", "Warm-up and measuring, s", "Command, s"]
    ]
    for engine in arguments.engines:
        pairs = [
            (ours(arguments.trtdyno, engine), theirs(arguments.trtexec, engine))
            for _ in range(arguments.runs)
        ]
        rows.append(row(engine.name, pairs))
    print_table(rows)


if __name__ == "__main__":
    main()
