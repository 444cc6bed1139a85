"""Compiles every source for aarch64, and runs the unit tests under qemu."""

from __future__ import annotations

import json
import shutil
from pathlib import Path

from . import provision
from .build import configure, ninja
from .shell import BUILD, DevError, call

FOLDER = BUILD / "aarch64"
COMPILER = "aarch64-linux-gnu-g++"
SYSROOT = "/usr/aarch64-linux-gnu"
GTEST = Path("/usr/src/googletest")
GTEST_FLAGS = [
    f"-isystem{GTEST / part / folder}"
    for part in ("googletest", "googlemock")
    for folder in ("include", ".")
]
TESTED_TARGETS = ("trtdyno_core", "trtdyno_internal", "test_support", "unit_tests")
# These call ONNX, libpng or the stand-in for CUDA, whose libraries here are this machine's.
NEED_LIBRARIES = ()


def _compile() -> list[Path]:
    """Uses this machine's headers of the libraries, and links nothing."""
    flags = " ".join(["-DFMT_HEADER_ONLY", "-Wno-psabi", *GTEST_FLAGS])
    compilers = [f"-DCMAKE_CXX_COMPILER={COMPILER}", "-DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc"]
    configure(FOLDER, provision.for_building(), *compilers, f"-DCMAKE_CXX_FLAGS={flags}")
    database = json.loads((FOLDER / "compile_commands.json").read_text())
    objects = [FOLDER / entry["output"] for entry in database if entry["output"].endswith(".o")]
    ninja(FOLDER, *(str(path.relative_to(FOLDER)) for path in objects))
    return objects


def _link(objects: list[Path]) -> Path:
    tested = [path for path in objects if any(f"{t}.dir" in path.parts for t in TESTED_TARGETS)]
    gtest = [GTEST / "googletest/src/gtest-all.cc"]
    gtest += [GTEST / f"googlemock/src/{name}.cc" for name in ("gmock-all", "gmock_main")]
    program = FOLDER / "unit_tests"
    lenient = "-Wl,--unresolved-symbols=ignore-all"
    call([COMPILER, "-std=c++20", *GTEST_FLAGS, *tested, *gtest, lenient, "-o", program])
    return program


def test() -> None:
    if not (shutil.which(COMPILER) and shutil.which("qemu-aarch64") and GTEST.exists()):
        raise DevError("install Debian's g++-aarch64-linux-gnu, qemu-user and googletest")
    program = _link(_compile())
    call(["qemu-aarch64", "-L", SYSROOT, program, "--gtest_filter=-" + ":".join(NEED_LIBRARIES)])
