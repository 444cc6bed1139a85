"""The CPU time of a first `./dev demo`, in clean clones of this commit and of another."""

import argparse
import os
import resource
import subprocess
import tempfile
from pathlib import Path

from harness import print_table

ROOT = Path(__file__).resolve().parents[1]


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def first_demo(commit: str) -> float:
    """With an empty compiler cache. Installing the tools and libraries counts too."""
    with tempfile.TemporaryDirectory() as folder:
        clone = Path(folder) / "trtdyno"
        subprocess.run(["git", "clone", "-q", ROOT, clone], check=True)
        subprocess.run(["git", "-C", clone, "checkout", "-q", commit], check=True)
        environment = os.environ | {"CCACHE_DIR": f"{folder}/ccache", "CMAKE_ARGS": ""}
        before = cpu_seconds()
        subprocess.run([clone / "dev", "demo"], env=environment, check=True, capture_output=True)
        return cpu_seconds() - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", help="the commit to compare with")
    other = parser.parse_args().other
    ours, theirs = first_demo("HEAD"), first_demo(other)
    print_table([["Commit", "CPU seconds"], ["HEAD", f"{ours:.0f}"], [other, f"{theirs:.0f}"]])
    print(f"\nRatio: {ours / theirs:.2f}")


if __name__ == "__main__":
    main()
