"""What --json adds to a sweep, which saves its finished points as it goes."""

import tempfile
import time
from pathlib import Path

from harness import make_parser, print_table, run


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("model", type=Path)
    arguments = parser.parse_args()
    rows = [["Points", "Without, s", "With --json, s"]]
    with tempfile.TemporaryDirectory() as folder:
        for points in (50, 200):
            sweep = [*arguments.trtdyno, "bench", *[arguments.model] * points]
            sweep += ["--threads=1", "--warmup=1", "--iterations=1000"]
            rows.append([str(points)])
            for output in ([], [f"--json={folder}/result.json"]):
                start = time.perf_counter()
                run([*sweep, *output])
                rows[-1].append(f"{time.perf_counter() - start:.1f}")
    print_table(rows)


if __name__ == "__main__":
    main()
