"""Time per trial outside TensorRT's own build: one Benchmarker, and one trtexec process a trial.

Both build five variants of a small network with a timing cache. TensorRT's own time is read from
its log, from the end of parsing to its last word on the build.
"""

import argparse
import logging.handlers
import shlex
import subprocess
import tempfile
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np
import onnx
import onnx.parser
from harness import print_table

BUILD_STARTS = ("Finish parsing", "Finished parsing", "Original: ")
BUILD_ENDS = ("in building engine", "Engine generation completed")


def variant(number: int, folder: Path) -> Path:
    depth = 2 + number
    nodes = " ".join(f"x{i + 1} = Conv <pads = [1, 1, 1, 1]> (x{i}, w)" for i in range(depth))
    model = onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["" : 13]> '
        f"net (float[1,64,56,56] x0) => (float[1,64,56,56] x{depth}) {{ {nodes} }}"
    )
    weights = np.random.default_rng(number).normal(0, 0.04, (64, 64, 3, 3)).astype("f")
    model.graph.initializer.append(onnx.numpy_helper.from_array(weights, "w"))
    onnx.save(model, folder / f"{number}.onnx")
    return folder / f"{number}.onnx"


def build_seconds(lines: list[tuple[float, str]]) -> float:
    start, end = (
        next(moment for moment, line in lines if any(mark in line for mark in marks))
        for marks in (BUILD_STARTS, BUILD_ENDS)
    )
    return end - start


def theirs(command: list[str]) -> tuple[float, float]:
    """The whole trial and the build, in seconds."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        lines = [(time.perf_counter(), line.decode()) for line in process.stdout or ()]
    assert process.returncode == 0, lines[-9:]
    return time.perf_counter() - start, build_seconds(lines)


def ours(bench: Callable[[Path], Any], model: Path) -> tuple[float, float]:
    log = logging.handlers.BufferingHandler(10**9)
    logging.basicConfig(handlers=[log], level=logging.DEBUG, force=True)
    start = time.perf_counter()
    result = bench(model)
    seconds = time.perf_counter() - start
    assert result.status == "ok", result.error
    return seconds, build_seconds([(line.created, line.getMessage()) for line in log.buffer])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trtexec", required=True)
    parser.add_argument("--their-options", type=shlex.split, default=[])
    parser.add_argument("--our-option", action="append", default=[], metavar="NAME=VALUE")
    arguments = parser.parse_args()
    options = dict(option.split("=", 1) for option in arguments.our_option)
    with tempfile.TemporaryDirectory() as name:
        models = [variant(number, Path(name)) for number in range(5)]
        trtexec = [arguments.trtexec, f"--timingCacheFile={name}/cache", *arguments.their_options]
        benchmarker = import_module("trtdyno").Benchmarker(isolate=True, cache=False, **options)
        sides = {
            "trtdyno": [ours(benchmarker.bench, model) for model in models],
            "trtexec": [theirs([*trtexec, f"--onnx={model}"]) for model in models],
        }
    rows = [["Outside the build, s", *map(str, range(1, 6)), "Mean", "Mean build"]]
    for side, trials in sides.items():
        outside = [whole - build for whole, build in trials]
        figures = [*outside, mean(outside), mean(build for _, build in trials)]
        rows.append([side, *(f"{figure:.2f}" for figure in figures)])
    print_table(rows)


if __name__ == "__main__":
    main()
