"""The real bindings and lean runtimes of releases that cannot run here, from `./dev`."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from support import BUILD, ROOT

RELEASES = ("8.6", "10.0", "10.16", "11.0", "11.4")
STAND_IN_CUDA = BUILD / "lib" / "libstand_in_cuda.so"


def output_of(*command, **keywords):
    return subprocess.check_output(command, text=True, **keywords)


def folder_of(release):
    folder = ROOT / ".dev" / "tensorrt" / release
    if not (folder / "tensorrt_bindings").exists():
        pytest.skip(f"TensorRT {release}'s bindings are not installed for this Python")
    return folder


def libraries_for(release, lean=None):
    """Makes the libraries that the bindings link: empty, but for what a `lean` runtime has."""
    bindings = folder_of(release) / "tensorrt_bindings" / "tensorrt.so"
    names = re.findall(
        r" U ((?:create|get|init)[A-Z]\w+|_ZN\d+nv\w+)$", output_of("nm", "-D", bindings), re.M
    )
    provided = output_of("nm", "-D", "--defined-only", lean) if lean else ""
    source = "".join(f"void* {name}() {{ return 0; }}" for name in names if name not in provided)
    folder = Path("libraries").absolute()
    folder.mkdir()
    links = ["-Wl,--no-as-needed", lean, f"-Wl,-rpath,{lean.parent}"] if lean else []
    for library in re.findall(r"\[(libnv[\w.]+)\]", output_of("readelf", "-d", bindings)):
        output_of("cc", "-shared", "-o", folder / library, *links, "-xc", "-", input=source)
    (folder / "libcuda.so.1").symlink_to(STAND_IN_CUDA)
    return folder


def use(program, release, package, lean=None):
    """`package` is the folder that holds the module `tensorrt`."""
    path = [str(package), str(folder_of(release)), program.env["PYTHONPATH"]]
    program.env |= {
        "LD_LIBRARY_PATH": str(libraries_for(release, lean)),
        "PYTHONPATH": os.pathsep.join(path),
        "TRTDYNO_BACKEND": "tensorrt",
        "TRTDYNO_CUDA": str(STAND_IN_CUDA),
    }
    return program


def on_stand_in(program, release):
    return use(program, release, Path(__file__).parent / "bindings")


def calls():
    """Each use of the stand-in's objects, as a name and its arguments."""
    return [json.loads(line) for line in Path("calls.jsonl").read_text().splitlines()]
