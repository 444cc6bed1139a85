"""Builds the wheel as pip would, installs it outside the checkout, and runs it."""

from __future__ import annotations

import sys
import tempfile
import zipfile
from pathlib import Path

from . import provision
from .shell import ROOT, DevError, call, say, tool

MAKE_MODEL = (
    "import sys, onnx.parser; onnx.save(onnx.parser.parse_model('<ir_version: 8, opset_import: "
    '["" : 13]> g (float[8] x) => (float[8] y) { y = Relu(x) }\'), sys.argv[1])'
)


def _require_licences(wheel: Path) -> None:
    names = zipfile.ZipFile(wheel).namelist()
    for folder in ("libraries/libonnx/", "libraries/libexif/", "onnxruntime-licences/"):
        if not any(folder in name for name in names):
            raise DevError(f"the wheel has no licence in {folder}")


def test() -> None:
    provision.python_packages("test")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        say("building the wheel")
        call([tool("python"), "-m", "pip", "wheel", "--no-deps", "-w", folder, ROOT], quiet=True)
        (wheel,) = folder.glob("*.whl")
        _require_licences(wheel)
        call([sys.executable, "-m", "venv", folder / "venv"])
        call([folder / "venv/bin/pip", "install", wheel], quiet=True)
        call([tool("python"), "-c", MAKE_MODEL, folder / "model.onnx"])
        bench = ["bench", "model.onnx", "--backend", "ort-cpu", "--iterations", "20"]
        call(["env", "-C", folder, "-u", "PYTHONPATH", folder / "venv/bin/trtdyno", *bench])
