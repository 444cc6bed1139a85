import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from converted import RANDOM, Graph
from support import BUILD, CONV_NET, conv_weights, save_model


class Program:
    """Runs trtdyno in a scratch folder, with a cache of its own."""

    def __init__(self, command, folder):
        self.command = command
        self.env = {
            name: text for name, text in os.environ.items() if not name.startswith("TRTDYNO")
        }
        path = filter(None, [str(BUILD / "python"), os.environ.get("PYTHONPATH")])
        self.env |= {"XDG_CACHE_HOME": str(folder / "cache"), "PYTHONPATH": os.pathsep.join(path)}

    def start(self, *arguments, env=None, **streams):
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
        words = [*self.command, *map(str, arguments)]
        return subprocess.Popen(
            words, env=self.env | (env or {}), text=True, errors="replace", **streams
        )

    def __call__(self, *arguments, status=0, env=None):
        with self.start(*arguments, env=env) as process:
            output, errors = process.communicate(timeout=300)
        assert process.returncode == status, output + errors
        return subprocess.CompletedProcess(arguments, status, output, errors)

    def json(self, *arguments, **keywords):
        return json.loads(self(*arguments, "--json", "-", **keywords).stdout)

    def result(self, *arguments, **keywords):
        (result,) = self.json(*arguments, **keywords)["results"]
        return result

    def error(self, *arguments, status=2, env=None):
        done = self(*arguments, status=status, env=env)
        assert done.stdout == ""
        return done.stderr


@pytest.fixture(autouse=True)
def same_numbers_in_any_order():
    RANDOM.seed(0)


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def native(tmp_path):
    """The native program, left to choose its backend."""
    return Program([BUILD / "bin" / "trtdyno"], tmp_path)


@pytest.fixture
def cpu(tmp_path):
    """The native program on the CPU, even where there is a GPU."""
    program = Program([BUILD / "bin" / "trtdyno"], tmp_path)
    program.env["TRTDYNO_BACKEND"] = "ort-cpu"
    return program


@pytest.fixture
def python(tmp_path):
    """The Python entry point, on the CPU."""
    if not list((BUILD / "python" / "trtdyno").glob("_native*")):
        pytest.skip("the Python entry point was not built")
    program = Program([sys.executable, "-m", "trtdyno"], tmp_path)
    program.env["TRTDYNO_BACKEND"] = "ort-cpu"
    return program


@pytest.fixture
def trtdyno(monkeypatch, tmp_path):
    """The Python package, in this process."""
    monkeypatch.syspath_prepend(BUILD / "python")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return pytest.importorskip("trtdyno")


@pytest.fixture
def rtx(python):
    """The Python entry point, for TensorRT-RTX."""
    pytest.importorskip("tensorrt_rtx")
    python.env["TRTDYNO_BACKEND"] = "tensorrt-rtx"
    return python


@pytest.fixture
def no_gpu(native):
    doctor = json.loads(native.start("doctor", "--json", "-").communicate()[0])
    if doctor["components"]["cuda"]["works"]:
        pytest.skip("this machine has a GPU")


@pytest.fixture
def net():
    return save_model(Path("net.onnx"), CONV_NET, conv_weights())


@pytest.fixture
def convert(native):
    def run(model, precision, *options, status=0):
        result = native.result(
            "convert", model, "--precision", precision, "-o", "out.onnx", *options, status=status
        )
        return Graph("out.onnx", result)

    return run
