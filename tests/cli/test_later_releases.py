"""TensorRT 10 and 11, and other tools' files, as far as a machine with no GPU shows them."""

import json
import os
import pty
import struct
import subprocess
import sys
from pathlib import Path

import ml_dtypes
import numpy as np
import onnx
import pytest
from converted import normal
from support import BRIEFLY, save_model
from test_backends import STAND_IN_GPU
from test_repair import assert_same_outputs, names_in
from test_trtexec import stand_in

PRODUCT = "(float[n,64] x) => (float[n,64] y) { r = Relu(x)  y = MatMul(r, w) }"

TOO_OLD = """
import os
from tensorrt_rtx_bindings import *
from tensorrt_rtx_bindings import __version__

class Runtime:
    def __init__(self, logger):
        logger.log(ILogger.Severity.ERROR, "CUDA initialization failure with error: 35")
    def __getattr__(self, name):
        os.abort()
    def __del__(self, abort=os.abort):
        abort()
"""


def product():
    np.save("calib.npy", normal(40, 64))
    return save_model("m.onnx", PRODUCT, {"w": normal(64, 64)})


def test_a_runtime_that_logs_an_error_as_it_starts_is_never_touched(rtx, net):
    Path("bindings").mkdir()
    Path("bindings/tensorrt_rtx.py").write_text("import tensorrt_rtx_libs" + TOO_OLD)
    path = f"{Path('bindings').absolute()}{os.pathsep}{rtx.env['PYTHONPATH']}"
    env = STAND_IN_GPU | {"PYTHONPATH": path}
    message = rtx.error("bench", net, "--driver", "python", status=3, env=env)
    assert "need driver 525" in message
    assert "error: 35" in message


@pytest.mark.parametrize(
    ("body", "shapes"),
    [
        ("y = Gemm<alpha=0.5, beta=2.0>(x, w, b)", {"w": (8, 8), "b": (8,)}),
        (
            """axis = Constant<value_ints=[0]>()  steps = Unsqueeze(x, axis)
            all, last = LSTM<hidden_size=8>(steps, w, r)  y = Squeeze(last, axis)""",
            {"w": (1, 32, 8), "r": (1, 32, 8)},
        ),
    ],
)
def test_constants_that_the_parser_would_make_in_fp32_are_in_the_graph(native, body, shapes):
    weights = {name: normal(*shape, scale=0.3) for name, shape in shapes.items()}
    model = save_model("m.onnx", f"(float[n,8] x) => (float[n,8] y) {{ {body} }}", weights)
    command = ("convert", model, "--precision", "fp16", "-o", "out.onnx", "--target")
    assert "half-constants" not in names_in(native.result(*command, "tensorrt-8.6"))
    assert "half-constants" in names_in(native.result(*command, "tensorrt-10.3"))
    assert_same_outputs(model, "out.onnx", {"x": normal(3, 8)}, 0.01)


def test_trtexec_gets_its_own_names_for_previews_and_no_graph_on_a_dla(native, net):
    words = (
        "aliased-plugin-io-10-03",
        "runtime-activation-resize-10-10",
        "multidevice-runtime-10-16",
    )
    previews = [f"--preview={word}:on" for word in words]
    command = ("bench", net, *stand_in(101600), "--dla-core", 0, "--precision", "fp16")
    assert native.result(*command, *previews)["mode"]["cuda_graph"] is False
    flags = json.loads(Path("flags.json").read_text())
    assert flags["--preview"] == "+aliasedPluginIO1003,+multiDeviceRuntime,+runtimeActivationResize"
    assert "--useCudaGraph" not in flags
    assert "DLA cannot be captured" in native.error(*command, "--cuda-graph")


def test_a_loops_profile_counts_its_body_once(cpu):
    text = """(float[256,256] x) => (float[256,256] y) { turns = Constant<value=int64 {8}>()
        y = Loop(turns, , x) <body = g (int64 i, bool go, float[256,256] s)
            => (bool on, float[256,256] t) {
            on = Identity(go)  t = MatMul(s, w) }> }"""
    model = save_model("m.onnx", text, {"w": normal(256, 256, scale=1 / 16)})
    layers = cpu.result("bench", model, *BRIEFLY, "--profile-layers")["layers"]
    assert next(layer for layer in layers if layer["name"] == "y_node")["share"] < 0.45


def test_external_weights_may_be_links_as_in_hugging_faces_cache(convert):
    for folder in ("blobs", "snapshot"):
        Path(folder).mkdir()
    onnx.save(onnx.load(product()), "blobs/model.onnx", save_as_external_data=True, location="data")
    for name, blob in (("model.onnx", "1a"), ("data", "2b")):
        Path("blobs", name).rename(f"blobs/{blob}")
        Path("snapshot", name).symlink_to(f"../blobs/{blob}")
    assert convert("snapshot/model.onnx", "int8", "--calib", "calib.npy").report["passed"]


@pytest.mark.parametrize("scale", [float("inf"), 3e38])
def test_a_calibration_cache_may_hold_a_masks_scale(convert, scale):
    scales = {"r": 0.04, "mask": scale}
    lines = (f"{name}: {struct.pack('>f', value).hex()}\n" for name, value in scales.items())
    Path("ranges.cache").write_text("TRT-8601-EntropyCalibration2\n" + "".join(lines))
    graph = convert(product(), "fp32+int8", "--calib-cache", "ranges.cache")
    assert graph.scale("y") == pytest.approx(0.04)


def test_polygraphys_folder_of_inputs_is_data(convert):
    pytest.importorskip("polygraphy")
    polygraphy = [Path(sys.executable).with_name("polygraphy"), "run", product(), "--onnxrt"]
    subprocess.run([*polygraphy, "--iterations", "3", "--save-inputs", "saved"], check=True)
    assert convert("m.onnx", "int8", "--calib", "saved").report["calibration_samples"] == 3


def test_numpys_bfloat16_is_read(cpu):
    x = normal(2, 64).astype(ml_dtypes.bfloat16)
    np.save("x.npy", x)
    text = "(float[n,64] x) => (float[n,64] y) { y = Neg(x) }"
    cpu("run", save_model("m.onnx", text), "--input", "x.npy", "--output", "y.npy")
    assert np.array_equal(np.load("y.npy"), -x.astype("f"))


def test_a_worker_that_prompts_at_the_terminal_fails_at_once(cpu, net):
    prompt = f"{sys.executable} -c 'import getpass; getpass.getpass()'"
    ours, theirs = pty.openpty()
    command = ["setsid", "--ctty", "--wait", *cpu.command, "bench", net, "--worker", prompt]
    done = subprocess.run(
        command, stdin=theirs, env=cpu.env, capture_output=True, text=True, timeout=30, check=False
    )
    os.close(ours)
    os.close(theirs)
    assert done.returncode == 3
    assert "ssh-agent" in done.stdout + done.stderr
