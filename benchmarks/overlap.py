"""A lockstep round of several engines, beside the sum of their latencies alone."""

from harness import make_parser, print_table, run_trtdyno


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("models", nargs="+")
    arguments = parser.parse_args()
    command = [*arguments.trtdyno, "bench", *arguments.models]
    alone = sum(result["latency_ms"]["median"] for result in run_trtdyno(command).report["results"])
    together = run_trtdyno([*command, "--parallel"]).report["round"]["latency_ms"]["median"]
    print_table(
        [
            ["Sum alone, ms", "Round, ms", "Ratio"],
            [f"{alone:.4f}", f"{together:.4f}", f"{together / alone:.2f}"],
        ]
    )


if __name__ == "__main__":
    main()
