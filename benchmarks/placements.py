"""The speed-up over FP16 of INT8 under several placements of Q/DQ, on TensorRT 8 or 10.

MODEL is FOLDER/MODEL.onnx, or else one of blocks.py's. A way is fp16, ours, builder (its own free
choice), a peer whose result is FOLDER/MODEL.WAY.onnx or, for a block, a placement such as
projections+mlp. The first way is the baseline. Engines that are in FOLDER are used again.
"""

import argparse
import shlex
import sys
from pathlib import Path
from typing import Any

import onnx
from blocks import BLOCKS, Builder
from harness import Words, make_parser, print_table, run, run_trtdyno


def source_of(way: str, given: argparse.Namespace) -> Path:
    source: Path = given.folder / f"{given.model}.{way}.onnx"
    if source.exists():
        return source
    whole, is_plain = source.with_name(f"{given.model}.onnx"), way in {"fp16", "ours", "builder"}
    if whole.exists() and is_plain:
        return whole
    if whole.exists() or given.model not in BLOCKS:
        sys.exit(f"there is no {whole if is_plain else source}")
    builder = Builder(set() if is_plain else set(way.split("+")))
    block = BLOCKS[given.model](builder)
    if unused := builder.placement - builder.used:
        sys.exit(f"{given.model} has no place {' or '.join(unused)}, and there is no {source}")
    onnx.save(block, source)
    return source


def precision_of(way: str, calibration: Words) -> Words:
    if way == "ours":
        return ["--precision=int8", "--precision-method=graph", *calibration]
    return ["--precision=fp16+int8", "--timing-only"] if way == "builder" else ["--precision=fp16"]


def engine_of(way: str, given: argparse.Namespace) -> Path:
    engine: Path = given.folder / f"{given.model}.{way}.engine"
    if not engine.exists():
        build = [*given.trtdyno, "build", source_of(way, given), "--no-check", "-o", engine]
        run([*build, *precision_of(way, given.calibration), *given.options])
    return engine


def describe(comparison: dict[str, Any]) -> str:
    ends = comparison.get("speedup_interval")
    return f"{comparison['speedup']:.3f}" + (" ({:.3f} to {:.3f})".format(*ends) if ends else "")


def measure(engines: list[Path], given: argparse.Namespace) -> None:
    timed = run_trtdyno([*given.trtdyno, "compare", *engines, "--max-time=1s"]).report
    profile = [*given.trtdyno, "bench", *engines, "--profile-layers", "--max-time=0.2s"]
    profiled = run_trtdyno(profile).report["results"]
    gains = ["1", *map(describe, timed["comparisons"])]
    rows = [["Way", "Median, ms", "Speed-up", "Layers", "Reformats"]]
    for at, engine in enumerate(engines):
        lines = [f"{one['median_ms']:.3f} {one['name']}\n" for one in profiled[at]["layers"]]
        engine.with_suffix(".layers").write_text("".join(lines))
        reformats = sum("Reformat" in line or " copy" in line for line in lines)
        median = timed["results"][at]["latency_ms"]["median"]
        rows.append([given.ways[at], f"{median:.3f}", gains[at], str(len(lines)), str(reformats)])
    print_table(rows)


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("folder", type=Path, help="gets the engines, and their layers' times")
    parser.add_argument("model")
    parser.add_argument("ways", nargs="+")
    parser.add_argument("--options", type=shlex.split, default=[], help="of `trtdyno build`")
    parser.add_argument("--calibration", type=shlex.split, default=["--timing-only"], help="ours")
    parser.add_argument("--build-only", action="store_true")
    given = parser.parse_args()
    engines = [engine_of(way, given) for way in given.ways]
    if not given.build_only:
        measure(engines, given)


if __name__ == "__main__":
    main()
