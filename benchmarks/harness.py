"""What the benchmarks share: running trtdyno and its peers, and printing tables."""

import argparse
import json
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Words = Sequence[str | Path]


@dataclass
class Finished:
    seconds: float
    log: str
    report: Any
    """The JSON that the program wrote, if it was asked for any."""


def run(command: Words) -> Finished:
    start = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    seconds = time.perf_counter() - start
    if done.returncode != 0:
        sys.exit(f"{shlex.join(map(str, command))} failed:\n{done.stdout[-2000:]}{done.stderr}")
    return Finished(seconds, done.stdout + done.stderr, None)


def run_for_memory(command: Words) -> tuple[float, int]:
    """The seconds and the peak resident bytes. A child starts with its parent's peak, so a small
    Python stands between."""
    measure = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, capture_output=True);"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    seconds, kib = run([sys.executable, "-c", measure, *command]).log.split()
    return float(seconds), 1024 * int(kib)


def run_for_json(command: Words, option: str) -> Finished:
    """`option` ends in "=", and takes the file that the program writes its JSON to."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "report.json"
        finished = run([*command, f"{option}{path}"])
        finished.report = json.loads(path.read_text())
    return finished


def run_trtdyno(command: Words) -> Finished:
    return run_for_json(command, "--json=")


def make_parser(description: str | None, *, trtexec: bool = False) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    built = Path(__file__).resolve().parents[1] / "build" / "bin" / "trtdyno"
    parser.add_argument("--trtdyno", type=shlex.split, default=[built], help="the command to run")
    if trtexec:
        parser.add_argument("--trtexec", type=Path, required=True, help="trtexec 8.x or 10")
    return parser


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """In Markdown. The first row is the heading."""
    for row in [rows[0], ["---"] * len(rows[0]), *rows[1:]]:
        print("| " + " | ".join(row) + " |", flush=True)
