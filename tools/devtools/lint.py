"""Formatters, linters and the type checker."""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import provision
from .build import build
from .shell import BUILD, ROOT, DevError, call, output_of, say, tool

DATABASE = BUILD / "tidy"


def _cpp_files() -> list[str]:
    listed = output_of(["git", "ls-files", "-co", "--exclude-standard", "*.cpp", "*.hpp"])
    return [name for name in listed.splitlines() if (ROOT / name).exists()]


def _write_database() -> list[str]:
    """Leaves out GCC's precompiled header, which Clang would parse anew for every file."""
    text = (BUILD / "compile_commands.json").read_text()
    text = re.sub(r" -Winvalid-pch -include .*?cmake_pch\.hxx\S*", "", text)
    DATABASE.mkdir(exist_ok=True)
    (DATABASE / "compile_commands.json").write_text(text)
    return sorted({entry["file"] for entry in json.loads(text)})


def _sources_in(unit: str) -> set[Path]:
    """The files of a unity group, or else the file itself."""
    if Path(unit).parent.name != "Unity":
        return {Path(unit)}
    return set(map(Path, re.findall(r'#include "(.*)"', Path(unit).read_text())))


def _tidy_one(name: str) -> bool:
    command = [str(tool("clang-tidy")), "--quiet", "-p", str(DATABASE), name]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        print(done.stdout + done.stderr, file=sys.stderr, flush=True)
    return done.returncode == 0


def _tidy(names: list[str]) -> None:
    """Reads the unity groups, since the libraries' headers take most of each run."""
    wanted = {ROOT / name for name in names if name.endswith(".cpp")}
    units = {unit: _sources_in(unit) & wanted for unit in _write_database()}
    ready = sorted(filter(units.get, units), key=lambda unit: -len(units[unit]))
    if skipped := sorted(str(p.relative_to(ROOT)) for p in wanted.difference(*units.values())):
        say(f"clang-tidy skips what this build cannot compile: {', '.join(skipped)}")
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failed = list(pool.map(_tidy_one, ready)).count(False)
    if failed:
        raise DevError(f"clang-tidy found faults in {failed} of {len(ready)} groups of files")
    say(f"clang-tidy passed {len(wanted) - len(skipped)} files")


def reformat() -> None:
    provision.python_packages("lint")
    call([tool("clang-format"), "-i", *_cpp_files()])
    call([tool("ruff"), "check", "-q", "--select", "I", "--fix", "."])
    call([tool("ruff"), "format", "-q", "."])


def lint(only: list[str]) -> None:
    """Checks everything; `only` narrows clang-tidy, the slow part, to some files."""
    provision.python_packages("lint")
    provision.python_packages("test")
    build("product")
    call([tool("clang-format"), "--dry-run", "--Werror", *_cpp_files()])
    call([tool("ruff"), "format", "--check", "."])
    call([tool("ruff"), "check", "."])
    call([tool("mypy")])
    _tidy(only or _cpp_files())
