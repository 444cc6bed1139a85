"""A worker's host memory and its GPU's memory, over many trials of a tiny model."""

import argparse
import os
from importlib import import_module
from pathlib import Path

import onnx.parser
from harness import print_table


def worker_mib() -> float:
    children = Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()
    return (
        int(Path(f"/proc/{children[-1]}/status").read_text().split("VmRSS:")[1].split()[0]) / 1024
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--option", action="append", default=[], metavar="NAME=VALUE")
    arguments = parser.parse_args()
    options = dict(option.split("=", 1) for option in arguments.option)
    model = onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["" : 13]> g (float[1,64] x) => (float[1,64] y) {y = Relu(x)}'
    ).SerializeToString()
    rows = [["Trial", "Host, MiB", "GPU, MiB"]]
    benchmarker = import_module("trtdyno").Benchmarker(isolate=True, cache=False, **options)
    for trial in range(1, arguments.trials + 1):
        result = benchmarker.bench(model, warmup=1, iterations=12)
        assert result.status == "ok", result.error
        if trial % (arguments.trials // 5) == 0:
            gpu = (result.get("conditions") or {}).get("peak_memory_bytes")
            rows.append([str(trial), f"{worker_mib():.1f}", f"{gpu / 2**20:.1f}" if gpu else ""])
    print_table(rows)


if __name__ == "__main__":
    main()
