"""What a hit in the engine cache costs: hashing the model, then finding and checking its engine."""

import os
import tempfile
from pathlib import Path
from statistics import median

from harness import make_parser, print_table, run_trtdyno


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("model", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_CACHE_HOME"] = folder
        command = [*arguments.trtdyno, "build", arguments.model, "-o", f"{folder}/engine"]
        results = [run_trtdyno(command).report["results"][0] for _ in range(6)]
    ms = median(result["wall_ms"]["build"] for result in results if result["engine_cache"] == "hit")
    megabytes = arguments.model.stat().st_size / 1e6
    print_table(
        [
            ["Model, MB", "Hit, ms", "Per 100 MB, ms"],
            [f"{megabytes:.0f}", f"{ms:.1f}", f"{100 * ms / megabytes:.1f}"],
        ]
    )


if __name__ == "__main__":
    main()
