"""One engine's median through the native and the Python driver, in alternating runs.

--trtdyno must be the Python entry point of a build that also has the native driver.
"""

from pathlib import Path
from statistics import median

from harness import make_parser, print_table, run_trtdyno


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("engine", type=Path)
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    medians: dict[str, list[float]] = {"native": [], "python": []}
    for _ in range(arguments.runs):
        for driver, found in medians.items():
            finished = run_trtdyno(
                [*arguments.trtdyno, "bench", arguments.engine, "--driver", driver]
            )
            found.append(finished.report["results"][0]["latency_ms"]["median"])
    native, python = map(median, medians.values())
    print_table(
        [
            ["Native, ms", "Python, ms", "Difference"],
            [f"{native:.4f}", f"{python:.4f}", f"{python / native - 1:+.2%}"],
        ]
    )


if __name__ == "__main__":
    main()
