"""COCO's figures for 5,000 images with 100 detections each, beside three other scorers.

Run it with a Python that has pycocotools, hotcoco and faster-coco-eval. Each scorer starts from
the two files. Our time is the whole command's, with its 1,000 resamples; theirs is without the
start of Python and without any resampling.
"""

import contextlib
import io
import json
import tempfile
import time
from importlib import import_module
from pathlib import Path
from statistics import median

from harness import make_parser, print_table, run_trtdyno
from simulated_detections import Scene

PEERS = {
    "hotcoco": ("hotcoco", "hotcoco", "COCOeval"),
    "faster-coco-eval": ("faster_coco_eval", "faster_coco_eval", "COCOeval_faster"),
    "pycocotools": ("pycocotools.coco", "pycocotools.cocoeval", "COCOeval"),
}


def score_with(peer: str, labels: Path, found: Path) -> tuple[float, float, float]:
    """The seconds in all and after reading, and AP."""
    reader, scorer, name = PEERS[peer]
    read, score = import_module(reader).COCO, getattr(import_module(scorer), name)
    with contextlib.redirect_stdout(io.StringIO()):
        start = time.perf_counter()
        truth = read(str(labels))
        results = truth.loadRes(str(found))
        loaded = time.perf_counter()
        scored = score(truth, results, "bbox")
        scored.evaluate()
        scored.accumulate()
        scored.summarize()
    end = time.perf_counter()
    return end - start, end - loaded, float(scored.stats[0])


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    runs: dict[str, list[tuple[float, float, float]]] = {name: [] for name in ("trtdyno", *PEERS)}
    with tempfile.TemporaryDirectory() as folder:
        labels, found = Path(folder, "labels.json"), Path(folder, "found.json")
        scene = Scene(seed=0, images=5000, categories=80, detections=100)
        labels.write_text(json.dumps(scene.labels()))
        found.write_text(json.dumps(scene.results()))
        for done in range(arguments.rounds):
            ours = run_trtdyno([*arguments.trtdyno, "eval", found, "--labels", labels])
            (result,) = ours.report["results"]
            scoring = result["wall_ms"]["measure"] / 1000
            runs["trtdyno"].append((ours.seconds, scoring, result["task"]["value"]))
            for peer in PEERS:
                if peer == "hotcoco" or done == 0:
                    runs[peer].append(score_with(peer, labels, found))
    rows = [["scorer", "seconds", "after reading", "ours over theirs", "AP"]]
    for name, all_runs in runs.items():
        whole, scoring, ap = map(median, zip(*all_runs, strict=True))
        ratio = median(run[0] for run in runs["trtdyno"]) / whole
        rows.append([name, f"{whole:.2f}", f"{scoring:.2f}", f"{ratio:.3f}", f"{ap:.9f}"])
    print_table(rows)


if __name__ == "__main__":
    main()
