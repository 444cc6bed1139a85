"""A real tritonserver on loopback, from NVIDIA's `nvidia-pytriton`, which `./dev` installs."""

import contextlib
import json
import os
import re
import socket
import subprocess
import sys
import sysconfig
import urllib.error
import urllib.request
from pathlib import Path

import numpy as np
import pytest
from support import BUILD, ROOT, wait_for

PACKAGES = ROOT / ".dev" / "triton"
SERVER = PACKAGES / "pytriton" / "tritonserver"
TYPES = {"float32": "FP32", "int64": "INT64", "int32": "INT32"}
# The wheel has neither TensorRT's backend nor ONNX Runtime's, so this stands in for them.
OVER_INFERENCER = """
import json, os, sys
sys.path[:0] = os.environ["PYTHONPATH"].split(":")
import triton_python_backend_utils as triton
import trtdyno


class TritonPythonModel:
    def initialize(self, given):
        self.names = [one["name"] for one in json.loads(given["model_config"])["output"]]
        path = os.path.join(os.path.dirname(__file__), "model.onnx")
        self.inferencer = trtdyno.Inferencer(path, backend="ort-cpu")

    def execute(self, requests):
        return [self.answer(request) for request in requests]

    def answer(self, request):
        outputs = self.inferencer.run({one.name(): one.as_numpy() for one in request.inputs()})
        return triton.InferenceResponse([triton.Tensor(name, outputs[name]) for name in self.names])
"""


def use_python_backend(model):
    """Leaves all of the configuration but its platform."""
    config = Path(model) / "config.pbtxt"
    config.write_text(re.sub(r"platform: .*", 'backend: "python"', config.read_text()))
    for version in Path(model).glob("[0-9]*"):
        (version / "model.py").write_text(OVER_INFERENCER)


def backends():
    stub = SERVER / "python_backend_stubs" / "{}.{}".format(*sys.version_info)
    if not stub.exists():
        pytest.skip("tritonserver is not installed for this Python")
    folder = Path("backends/python").absolute()
    if not folder.exists():
        folder.mkdir(parents=True)
        for file in (*(SERVER / "backends" / "python").iterdir(), *stub.iterdir()):
            (folder / file.name).symlink_to(file)
    return folder.parent


class Client:
    def __init__(self, port):
        self.url = f"http://127.0.0.1:{port}/v2/"
        self.opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def post(self, path, body):
        request = urllib.request.Request(self.url + path, json.dumps(body).encode())
        try:
            return json.loads(self.opener.open(request, timeout=120).read() or "{}")
        except urllib.error.HTTPError as refusal:
            return json.load(refusal)

    def answers(self):
        with contextlib.suppress(OSError):
            return self.post("repository/index", {}) is not None

    def load(self, name):
        """The server's complaint, if it has one."""
        return self.post(f"repository/models/{name}/load", {}).get("error")

    def infer(self, name, inputs, **more):
        tensors = [
            {"name": key, "shape": x.shape, "datatype": TYPES[x.dtype.name], "data": x.tolist()}
            for key, x in inputs.items()
        ]
        reply = self.post(f"models/{name}/infer", {"inputs": tensors, **more})
        assert "error" not in reply
        return {one["name"]: np.reshape(one["data"], one["shape"]) for one in reply["outputs"]}


@contextlib.contextmanager
def serving(repository):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    flags = f"--http-address=127.0.0.1 --http-port={port} --allow-grpc=false --allow-metrics=false"
    flags += " --model-control-mode=explicit --disable-auto-complete-config --exit-timeout-secs=1"
    folders = [f"--model-repository={repository}", f"--backend-directory={backends()}"]
    libraries = [sysconfig.get_config_var("LIBDIR"), str(PACKAGES / "nvidia_pytriton.libs")]
    env = os.environ | {
        "PYTHONPATH": f"{PACKAGES}:{BUILD / 'python'}:{sysconfig.get_path('purelib')}",
        "PYTHONHOME": sys.base_prefix,
        "LD_LIBRARY_PATH": os.pathsep.join(libraries),
    }
    with subprocess.Popen(
        [SERVER / "bin" / "tritonserver", *flags.split(), *folders], env=env
    ) as it:
        client = Client(port)
        try:
            wait_for(lambda: it.poll() is not None or client.answers())
            assert it.poll() is None
            yield client
        finally:
            it.terminate()
