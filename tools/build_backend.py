"""pip's way in: scikit-build-core, with the C++ libraries brought in first and bundled after."""

import os
import shutil
import subprocess
import sys
import tempfile
from importlib import import_module
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from devtools import provision
from devtools.shell import PRIVATE

_core: Any = import_module("scikit_build_core.build")
build_sdist = _core.build_sdist
get_requires_for_build_editable = _core.get_requires_for_build_editable
get_requires_for_build_sdist = _core.get_requires_for_build_sdist
get_requires_for_build_wheel = _core.get_requires_for_build_wheel
prepare_metadata_for_build_editable = _core.prepare_metadata_for_build_editable
prepare_metadata_for_build_wheel = _core.prepare_metadata_for_build_wheel

Settings = dict[str, str | list[str]]
NEVER_BUNDLED = (
    "_",
    "ca-certificates",
    "ccache",
    "cuda-",
    "gmock",
    "gtest",
    "libhiredis",
    "onnxruntime",
)


def _own_libraries(folder: Path) -> Settings:
    onnxruntime = Path(str(distribution("onnxruntime").locate_file("onnxruntime")))
    prefixes = provision.libraries(folder / "prefix", folder / "bare", Path(sys.executable))
    return {
        "cmake.define.CMAKE_PREFIX_PATH": ";".join(map(str, prefixes)),
        "cmake.define.TRTDYNO_EMBEDDED_ONNXRUNTIME": str(
            max(onnxruntime.glob("capi/libonnxruntime.so.*"))
        ),
    }


def _gather_licences(folder: Path) -> Path:
    """Those of every library that the wheel may hold. ONNX Runtime's lie beside it."""
    licences = folder / "licences"
    for package in folder.glob("*/licences/*"):
        if not package.name.startswith(NEVER_BUNDLED):
            shutil.copytree(package, licences / package.name)
    (licences / "nanobind").mkdir()
    for file in distribution("nanobind").files or []:
        if file.name == "LICENSE":
            shutil.copy(str(file.locate()), licences / "nanobind" / f"LICENSE.{file.parent.name}")
    return licences


def build_editable(
    wheel_directory: str,
    config_settings: Settings | None = None,
    metadata_directory: str | None = None,
) -> str:
    """Nothing is bundled: the package goes on using the libraries under `.dev/`."""
    libraries = {} if os.environ.get("TRTDYNO_SYSTEM_LIBRARIES") else _own_libraries(PRIVATE)
    settings = libraries | (config_settings or {})
    return str(_core.build_editable(wheel_directory, settings, metadata_directory))


def build_wheel(
    wheel_directory: str,
    config_settings: Settings | None = None,
    metadata_directory: str | None = None,
) -> str:
    """With TRTDYNO_SYSTEM_LIBRARIES set, CMake finds the libraries itself and none is bundled."""
    if os.environ.get("TRTDYNO_SYSTEM_LIBRARIES"):
        return str(_core.build_wheel(wheel_directory, config_settings, metadata_directory))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        settings = _own_libraries(folder) | (config_settings or {})
        settings["cmake.define.TRTDYNO_LICENCES"] = str(_gather_licences(folder))
        bare = folder / _core.build_wheel(name, settings)
        # It gives each library a name of its own, so that none clashes with another package's.
        repair = [
            sys.executable,
            "-m",
            "auditwheel",
            "repair",
            "-w",
            str(folder / "out"),
            str(bare),
        ]
        subprocess.run(repair, check=True)
        (wheel,) = (folder / "out").iterdir()
        (Path(wheel_directory) / wheel.name).write_bytes(wheel.read_bytes())
        return wheel.name
