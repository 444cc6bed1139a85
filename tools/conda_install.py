"""Installs a list of conda-forge packages into a prefix, with no conda on the machine."""

import argparse
import asyncio
import json
import os
import shutil
import sys
from pathlib import Path

import rattler


def platform_name() -> str:
    return {"x86_64": "linux-64"}.get(os.uname().machine, f"linux-{os.uname().machine}")


def keep_licences(prefix: Path) -> None:
    """A package's licence texts are not among the files that it installs."""
    for file in prefix.glob("conda-meta/*.json"):
        record = json.loads(file.read_text())
        texts = Path(record["extracted_package_dir"], "info", "licenses")
        if texts.is_dir():
            shutil.copytree(texts, prefix / "licences" / record["name"], dirs_exist_ok=True)


async def install(listing: Path, prefix: Path, with_dependencies: bool) -> None:
    lines = [line.partition("#")[0].strip() for line in listing.read_text().splitlines()]
    specs = [line.format(platform=platform_name()) for line in lines if line]
    system = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], specs, virtual_packages=system)
    if not with_dependencies:
        names = {spec.split()[0] for spec in specs}
        records = [record for record in records if record.name.normalized in names]
    await rattler.install(records, prefix, show_progress=False)
    keep_licences(prefix)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("listing", type=Path)
    parser.add_argument("prefix", type=Path)
    parser.add_argument("--no-deps", action="store_true")
    arguments = parser.parse_args()
    asyncio.run(install(arguments.listing, arguments.prefix, not arguments.no_deps))
    # rattler's worker threads can outlive the interpreter's shutdown and abort the process.
    sys.stderr.flush()
    os._exit(0)


if __name__ == "__main__":
    main()
