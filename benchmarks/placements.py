"""The time of blocks.py's pieces under several placements of Q/DQ, on TensorRT 8 or 10.

A variant is BLOCK:WAY. The way is fp16, ours, builder (its own free choice), or a placement such as
projections+mlp. Run it with a Python that has trtdyno.
"""

import argparse
import json
import tempfile
import time
from importlib import import_module
from pathlib import Path

from blocks import BLOCKS, Builder
from harness import print_table

WAYS = {
    "ours": {"precision": "int8", "precision_method": "graph", "timing_only": True},
    "builder": {"precision": "fp16+int8", "timing_only": True},
}
AS_PLACED = {"precision": "fp16", "check": False}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("variants", nargs="+")
    parser.add_argument("--options", type=json.loads, default={}, help="keywords of trtdyno.bench")
    parser.add_argument("--layers", type=Path, help="a file that gets each engine's layer times")
    given = parser.parse_args()
    trtdyno = import_module("trtdyno")
    print_table([["Variant", "Median, ms", "Reformats", "Seconds to build"]])
    with tempfile.TemporaryDirectory() as folder:
        for variant in given.variants:
            block, way = variant.split(":")
            start = time.perf_counter()
            result = trtdyno.bench(
                BLOCKS[block](Builder(set(way.split("+")))),
                timing_cache=f"{folder}/{block}.cache",
                cuda_graph=False,
                profile_layers=True,
                max_time="1s",
                **WAYS.get(way, AS_PLACED),
                **given.options,
            )
            reformats = sum("Reformat" in one.name or " copy" in one.name for one in result.layers)
            seconds = time.perf_counter() - start
            print(
                f"| {variant} | {result.latency_ms.median:.3f} | {reformats} | {seconds:.0f} |",
                flush=True,
            )
            if given.layers:
                with given.layers.open("a") as file:
                    lines = (f"  {one.median_ms:.3f} {one.name}" for one in result.layers)
                    print(variant, *lines, sep="\n", file=file)


if __name__ == "__main__":
    main()
