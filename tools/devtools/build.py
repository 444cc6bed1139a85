"""Configures and builds the project in `build/`."""

from __future__ import annotations

import fcntl
import os
import shlex
from pathlib import Path

from . import provision
from .shell import BUILD, PRIVATE, ROOT, VENV, DevError, call, say, tool


def _cmake_arguments(prefixes: list[Path]) -> list[str]:
    libraries = sorted(VENV.glob("lib/python*/site-packages/onnxruntime/capi/libonnxruntime.so.*"))
    if not libraries:
        raise DevError("the onnxruntime package holds no library; remove .dev/ and try again")
    return [
        f"-DCMAKE_MAKE_PROGRAM={tool('ninja')}",
        "-DCMAKE_PREFIX_PATH=" + ";".join(map(str, prefixes)),
        f"-DPython_EXECUTABLE={tool('python')}",
        f"-DTRTDYNO_EMBEDDED_ONNXRUNTIME={libraries[-1]}",
        *shlex.split(os.environ.get("CMAKE_ARGS", "")),
    ]


def configure(folder: Path, prefixes: list[Path], *extra: str) -> None:
    arguments = [*_cmake_arguments(prefixes), *extra]
    stamp = folder / "dev-arguments.txt"
    wanted = "\n".join(arguments)
    if stamp.exists() and stamp.read_text() == wanted:
        return
    say(f"configuring {folder.relative_to(ROOT)}/")
    call([tool("cmake"), "-S", ROOT, "-B", folder, "-G", "Ninja", *arguments], quiet=True)
    stamp.write_text(wanted)


def ninja(folder: Path, *targets: str, quiet: bool = False) -> None:
    jobs = str(len(os.sched_getaffinity(0)))
    call([tool("ninja"), "-C", folder, "-j", jobs, *targets], quiet=quiet)


def build(*targets: str) -> None:
    """Brings `targets` up to date. Concurrent calls take turns."""
    PRIVATE.mkdir(exist_ok=True)
    with (PRIVATE / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        configure(BUILD, provision.for_building())
        ninja(BUILD, *targets, quiet=(BUILD / "bin" / "trtdyno").exists())
