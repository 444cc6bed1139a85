"""Folders of the checkout, and running child programs."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
PRIVATE = ROOT / ".dev"
VENV = PRIVATE / "venv"
PREFIX = PRIVATE / "prefix"
BARE_PREFIX = PRIVATE / "bare"


class DevError(Exception):
    """A step failed; the message says which and what to do."""


def tool(name: str) -> Path:
    """The path of a program in the private Python environment."""
    return VENV / "bin" / name


def say(message: str) -> None:
    print(f"dev: {message}", file=sys.stderr, flush=True)


def call(
    command: Sequence[str | Path], *, env: Mapping[str, str] | None = None, quiet: bool = False
) -> None:
    """Runs a set-up step. Its output goes to standard error; if `quiet`, only when it fails."""
    done = subprocess.run(
        command,
        cwd=ROOT,
        env={**os.environ, **(env or {})},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE if quiet else sys.stderr,
        stderr=subprocess.STDOUT,
        check=False,
    )
    if done.returncode != 0:
        sys.stderr.buffer.write(done.stdout or b"")
        raise DevError(f"{Path(command[0]).name} failed with status {done.returncode}")


def output_of(command: Sequence[str | Path]) -> str:
    done = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode != 0:
        raise DevError(f"{Path(command[0]).name} failed with status {done.returncode}")
    return done.stdout.strip()
