"""Runs all the tests, or those that a filter picks."""

from __future__ import annotations

import re
from pathlib import Path

from . import provision
from .build import build
from .shell import BUILD, ROOT, DevError, call, tool

TESTS = ROOT / "tests"
CTEST: list[str | Path] = [tool("ctest"), "--test-dir", BUILD, "--output-on-failure"]
# For each folder of GoogleTest sources: what to build, and its tests' names in CTest.
CPP_SUITES = {"unit": ("unit_tests", "^unit$"), "conformance": ("conformance_all", "^conformance")}


def _picked(name: str, wanted: str) -> bool:
    """Case and underscores do not count, so that one filter serves C++ and Python."""
    return wanted.replace("_", "").lower() in name.replace("_", "").lower()


def _cpp_tests(folder: str, wanted: str) -> list[str]:
    return [
        f"*{suite}.{case}*"
        for file in sorted((TESTS / folder).glob("*_test.cpp"))
        for suite, case in re.findall(r"^TEST(?:_[FP])?\(\s*(\w+),\s*(\w+)", file.read_text(), re.M)
        if _picked(f"{folder}/{file.name}:{suite}.{case}", wanted)
    ]


def _python_tests(wanted: str) -> list[str]:
    return [
        f"{file}::{case}"
        for file in sorted(TESTS.glob("*/test_*.py"))
        for case in re.findall(r"^def (test_\w+)", file.read_text(), re.M)
        if _picked(f"{file.relative_to(TESTS)}::{case}", wanted)
    ]


def _test_some(wanted: str) -> None:
    """Builds only what the matching tests run."""
    cpp = {folder: cases for folder in CPP_SUITES if (cases := _cpp_tests(folder, wanted))}
    python = _python_tests(wanted)
    if not cpp and not python:
        raise DevError(f"no test or file of tests has {wanted!r} in its name")
    build(*(CPP_SUITES[folder][0] for folder in cpp), *(["cli_tests"] if python else []))
    for folder, cases in cpp.items():
        call([*CTEST, "-R", CPP_SUITES[folder][1]], env={"GTEST_FILTER": ":".join(cases)})
    if python:
        call([tool("python"), "-m", "pytest", *python])


def test(wanted: str = "") -> None:
    provision.for_testing()
    if wanted:
        _test_some(wanted)
        return
    build("all")
    call([*CTEST, "--no-tests=error"])
    call([tool("python"), "-m", "pytest"])
