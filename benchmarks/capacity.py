"""Whether the rate that `--rate max` gives holds its limit over a long run."""

import shlex
from pathlib import Path

from harness import make_parser, print_table, run_trtdyno


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("limit_ms", type=float, help="for p99")
    parser.add_argument("--options", type=shlex.split, default=[], help="more for trtdyno bench")
    given = parser.parse_args()
    rows = [["Arrivals", "Rate, /s", "p99 over 30 s, ms", "Holds"]]
    for name, flags in (("Steady", []), ("Poisson", ["--poisson"])):
        bench = [*given.trtdyno, "bench", given.model, *given.options, *flags]
        search = [*bench, "--rate=max", f"--latency-limit=p99:{given.limit_ms}ms"]
        found = run_trtdyno(search).report["results"][0]
        rate, copies = found["capacity"]["rate_per_s"], ["--copies"] * found["mode"]["copies"]
        held = run_trtdyno([*bench, *copies, f"--rate={rate}", "--duration=30s"]).report
        p99 = held["results"][0]["latency_ms"]["p99"]
        rows.append([name, f"{rate:.1f}", f"{p99:.2f}", "Yes" if p99 <= given.limit_ms else "No"])
    print_table(rows)


if __name__ == "__main__":
    main()
