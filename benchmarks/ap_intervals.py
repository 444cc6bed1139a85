"""How often the intervals on AP, and on the difference of two, hold the truth.

Each run draws new images, and a second detector that is the first with noise added. The truth is
the figure on 60,000 such images.
"""

import json
import tempfile
from pathlib import Path
from typing import Any

from harness import Words, make_parser, print_table, run_trtdyno
from simulated_detections import Scene

TRUTH_IMAGES = 60_000
DETECTIONS = 25
CASES = [
    (100, 80, 0.002),
    (100, 80, 0.03),
    (100, 3, 0.01),
    (30, 10, 0.03),
    (500, 80, 0.01),
    (500, 20, 0.06),
]
"""Images, categories and noise."""


def evaluate(trtdyno: Words, scene: Scene, noise: float) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{name}.json") for name in ("exact", "noisy", "labels")]
        contents = (scene.results(), scene.results(noise), scene.labels())
        for file, content in zip(files, contents, strict=True):
            file.write_text(json.dumps(content))
        report = run_trtdyno([*trtdyno, "eval", *files[:2], "--labels", files[2]]).report
    return {**report["results"][0]["task"], **report["task_comparisons"][0]}


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--runs", type=int, default=300)
    parser.add_argument("--seed", type=int, default=1000, help="of the first run")
    arguments = parser.parse_args()
    rows = [
        [
            "images",
            "categories",
            "noise",
            "true difference",
            "paired covers",
            "its half-width",
            "AP's own covers",
        ]
    ]
    for images, categories, noise in CASES:
        truth = evaluate(arguments.trtdyno, Scene(0, TRUTH_IMAGES, categories, DETECTIONS), noise)
        paired = own = width = 0
        for seed in range(arguments.seed, arguments.seed + arguments.runs):
            found = evaluate(arguments.trtdyno, Scene(seed, images, categories, DETECTIONS), noise)
            low, high = found["difference_interval"]
            paired += low <= truth["difference"] <= high
            own += found["interval"][0] <= truth["value"] <= found["interval"][1]
            width += (high - low) / 2
        figures = (100 * total / arguments.runs for total in (paired, width, own))
        cells = "{:.1f}%|{:.2f}|{:.1f}%".format(*figures).split("|")
        rows.append(
            [*map(str, (images, categories, noise)), f"{100 * truth['difference']:.2f}", *cells]
        )
    print_table(rows)


if __name__ == "__main__":
    main()
