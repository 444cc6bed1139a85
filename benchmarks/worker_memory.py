"""A worker's memory on the host and on the GPU, over many trials of a tiny model."""

import argparse
import logging
import os
import shutil
import subprocess
from importlib import import_module
from pathlib import Path

import onnx.parser
from harness import print_table


def host_mib(worker: str) -> str:
    kib = Path(f"/proc/{worker}/status").read_text().split("VmRSS:")[1].split()[0]
    return f"{int(kib) / 1024:.1f}"


def gpu_mib(worker: str) -> str:
    """The worker's own share, so other work on the GPU does not count."""
    if shutil.which("nvidia-smi") is None:
        return ""
    query = ["nvidia-smi", "--query-compute-apps=pid,used_memory", "--format=csv,noheader,nounits"]
    lines = subprocess.check_output(query, text=True).splitlines()
    return dict(line.split(", ") for line in lines).get(worker, "not listed")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--option", action="append", default=[], metavar="NAME=VALUE")
    arguments = parser.parse_args()
    options = dict(option.split("=", 1) for option in arguments.option)
    model = onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["" : 13]> '
        "tiny (float[1,64] x) => (float[1,64] y) { y = Relu(x) }"
    ).SerializeToString()
    logging.disable(logging.WARNING)
    print_table([["Trial", "Process", "Host, MiB", "GPU, MiB"]])
    benchmarker = import_module("trtdyno").Benchmarker(isolate=True, cache=False, **options)
    for trial in range(1, arguments.trials + 1):
        result = benchmarker.bench(model, warmup=1, iterations=12)
        assert result.status == "ok", result.error
        if trial % (arguments.trials // 20) != 0:
            continue
        for worker in Path(f"/proc/self/task/{os.getpid()}/children").read_text().split():
            print(f"| {trial} | {worker} | {host_mib(worker)} | {gpu_mib(worker)} |", flush=True)


if __name__ == "__main__":
    main()
