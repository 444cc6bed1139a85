"""Installs what the build needs under `.dev/`, once per change of its lists."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from .shell import BARE_PREFIX, PREFIX, PRIVATE, ROOT, VENV, DevError, call, say, tool

LISTS = ROOT / "tools" / "requirements"
# The tests of a release skip where it has no bindings.
NEWEST_PYTHON = {"8.6": (3, 11), "10.0": (3, 12)}


def _once(folder: Path, listing: Path, install: Callable[[], None]) -> None:
    """Calls `install` unless `folder` already holds this version of `listing`."""
    stamp = folder / f".{listing.name}"
    wanted = listing.read_text()
    if stamp.exists() and stamp.read_text() == wanted:
        return
    say(f"installing {listing.relative_to(ROOT)} into {os.path.relpath(folder, ROOT)}")
    install()
    stamp.write_text(wanted)


def _make_venv() -> None:
    if tool("pip").exists():
        return
    PRIVATE.mkdir(exist_ok=True)
    try:
        call([sys.executable, "-m", "venv", VENV], quiet=True)
    except DevError as error:
        shutil.rmtree(VENV, ignore_errors=True)
        raise DevError(
            "cannot create a virtual environment; on Debian and Ubuntu, install python3-venv"
        ) from error


def python_packages(group: str) -> None:
    _make_venv()
    listing = LISTS / f"{group}.txt"
    install: list[str | Path] = [tool("python"), "-m", "pip", "install", "-q", "-r", listing]
    _once(VENV, listing, lambda: call(install))


def _tensorrt_releases() -> None:
    listing, folder = LISTS / "tensorrt.txt", PRIVATE / "tensorrt"

    def install() -> None:
        shutil.rmtree(folder)
        for line in listing.read_text().splitlines():
            release, *packages = line.split()
            if release != "#" and sys.version_info[:2] <= NEWEST_PYTHON.get(release, (3, 13)):
                flags = ["-q", "--no-deps", f"--target={folder / release}"]
                call([tool("python"), "-m", "pip", "install", *flags, *packages])

    if os.uname().machine == "x86_64" and sys.version_info < (3, 14):
        folder.mkdir(exist_ok=True)
        _once(folder, listing, install)


def _packages_apart(name: str, *flags: str) -> None:
    listing, folder = LISTS / f"{name}.txt", PRIVATE / name
    folder.mkdir(exist_ok=True)
    install = ["-m", "pip", "install", "-q", "--upgrade", *flags, f"--target={folder}"]
    _once(folder, listing, lambda: call([tool("python"), *install, "-r", listing]))


def for_testing() -> None:
    python_packages("test")
    _tensorrt_releases()
    _packages_apart("rtx-int8")
    _packages_apart("triton", "--no-deps")


def _conda_packages(python: Path, name: str, prefix: Path, *flags: str) -> None:
    listing = LISTS / name
    script = ROOT / "tools" / "conda_install.py"
    _once(prefix, listing, lambda: call([python, script, listing, prefix, *flags]))


def libraries(prefix: Path, bare_prefix: Path, python: Path) -> list[Path]:
    """Returns the folders for CMake to search. `python` has py-rattler."""
    _conda_packages(python, "libraries.conda", prefix)
    _conda_packages(python, "bare.conda", bare_prefix, "--no-deps")
    return [prefix, *prefix.glob("targets/*"), bare_prefix]


def for_building() -> list[Path]:
    python_packages("build")
    return libraries(PREFIX, BARE_PREFIX, tool("python"))
