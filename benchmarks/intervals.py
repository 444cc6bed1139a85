"""Whether `bench`'s interval holds what a rerun gives: the median of many separate runs."""

import json
import shlex
from pathlib import Path
from statistics import median
from typing import Any

from harness import make_parser, print_table, run_trtdyno


def row(name: str, latencies: list[dict[str, Any]]) -> list[str]:
    medians = [latency["median"] for latency in latencies]
    centre = median(medians)
    intervals = [latency["median_interval"] for latency in latencies]
    return [
        name,
        f"{centre:.4f}",
        f"{min(medians) / centre - 1:+.2%} to {max(medians) / centre - 1:+.2%}",
        f"±{median(high - low for low, high in intervals) / 2 / centre:.2%}",
        f"{sum(low <= centre <= high for low, high in intervals)} of {len(intervals)}",
    ]


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("models", nargs="+", help="each may have options after an @")
    parser.add_argument("--runs", type=int, default=40)
    parser.add_argument("--options", type=shlex.split, default=[], help="for trtdyno")
    parser.add_argument("--save", type=Path, help="a file for every run's result")
    arguments = parser.parse_args()
    results: dict[str, list[Any]] = {model: [] for model in arguments.models}
    # The models take turns, so that each one's runs span the whole time.
    for _ in range(arguments.runs):
        for model, runs in results.items():
            command = [*arguments.trtdyno, "bench", model, *arguments.options]
            runs += run_trtdyno(command).report["results"]
            runs[-1]["latency_ms"].pop("samples", None)
    if arguments.save:
        arguments.save.write_text(json.dumps(results))
    rows = [row(model, [run["latency_ms"] for run in runs]) for model, runs in results.items()]
    print_table([["Model", "Median, ms", "The runs", "Usual interval", "Hold the median"], *rows])


if __name__ == "__main__":
    main()
