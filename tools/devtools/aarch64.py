"""Compiles every source for aarch64, and runs the unit tests under qemu."""

from __future__ import annotations

import json
import re
import shutil
from pathlib import Path

from . import provision
from .build import configure, ninja
from .shell import BUILD, DevError, call, output_of

FOLDER = BUILD / "aarch64"
COMPILER = "aarch64-linux-gnu-g++"
SYSROOT = "/usr/aarch64-linux-gnu"
GTEST = Path("/usr/src/googletest")
# With -I, these headers come before those of the prebuilt GoogleTest, which is another release.
GTEST_FLAGS = [
    f"-I{GTEST / part / folder}"
    for part in ("googletest", "googlemock")
    for folder in ("include", ".")
]
PREBUILT_SYMBOLS = re.compile("onnx|protobuf|absl|^(archive|exif|jpeg|png|zip)_|^SHA256$")
TESTED_TARGETS = ("trtdyno_core", "trtdyno_internal", "test_support", "unit_tests")
# These call prebuilt libraries, which here are this machine's.
NEED_LIBRARIES = (
    "Files.AnArchive*",
    "Onnx.*",
    "InputUse.*",
    "ExternalWeights.*",
    "Parsers.*",
    "Files.AModel*",
)


def _compile() -> list[Path]:
    """Uses this machine's headers of the libraries, and links nothing."""
    flags = " ".join(["-DFMT_HEADER_ONLY", "-Wno-psabi", *GTEST_FLAGS])
    compilers = [f"-DCMAKE_CXX_COMPILER={COMPILER}", "-DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc"]
    # One file at a time, which also shows any that leans on its neighbours' includes.
    options = [f"-DCMAKE_CXX_FLAGS={flags}", "-DTRTDYNO_UNITY=OFF"]
    configure(FOLDER, provision.for_building(), *compilers, *options)
    database = json.loads((FOLDER / "compile_commands.json").read_text())
    objects = [FOLDER / entry["output"] for entry in database if entry["output"].endswith(".o")]
    ninja(FOLDER, *(str(path.relative_to(FOLDER)) for path in objects))
    return objects


def _traps(objects: list[Path]) -> Path:
    """Defines what the prebuilt libraries would, so that a call into one aborts."""
    table = output_of(["aarch64-linux-gnu-nm", "--format=sysv", *objects])
    rows = [line.replace(" ", "").split("|") for line in table.splitlines() if "|" in line]
    defined = {row[0] for row in rows if row[-1] != "*UND*"}
    kinds = {row[0]: row[3] for row in rows if row[0] not in defined}
    source = FOLDER / "traps.s"
    with source.open("w") as text:
        for name in filter(PREBUILT_SYMBOLS.search, kinds):
            section, body = (".tbss", ".zero 64") if kinds[name] == "TLS" else (".text", "b abort")
            print(f".section {section}\n.globl {name}\n{name}: {body}", file=text)
    return source


def _link(objects: list[Path]) -> Path:
    tested = [path for path in objects if any(f"{t}.dir" in path.parts for t in TESTED_TARGETS)]
    gtest = [GTEST / "googletest/src/gtest-all.cc"]
    gtest += [GTEST / f"googlemock/src/{name}.cc" for name in ("gmock-all", "gmock_main")]
    program = FOLDER / "unit_tests"
    call([COMPILER, "-std=c++20", *GTEST_FLAGS, *tested, *gtest, _traps(tested), "-o", program])
    return program


def test() -> None:
    if not (shutil.which(COMPILER) and shutil.which("qemu-aarch64") and GTEST.exists()):
        raise DevError("install Debian's g++-aarch64-linux-gnu, qemu-user and googletest")
    program = _link(_compile())
    call(["qemu-aarch64", "-L", SYSROOT, program, "--gtest_filter=-" + ":".join(NEED_LIBRARIES)])
