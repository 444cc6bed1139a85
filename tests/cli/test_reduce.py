"""trtdyno reduce."""

import sys
from pathlib import Path

import numpy as np
import pytest
from converted import normal
from support import save_model
from test_repair import operators_in

STEPS = ["Relu({})", "Add({}, x)", "Tanh({})", "MatMul({}, w)"]


def chain(count, faults, **weights):
    """`faults` replace some of its steps, by their places."""
    lines = [
        f"v{at + 1} = " + faults.get(at, STEPS[at % len(STEPS)]).format(f"v{at}" if at else "x")
        for at in range(count)
    ]
    graph = f"(float[n,4,4] x) => (float[n,4,4] v{count}) {{ {' '.join(lines)} }}"
    return save_model("m.onnx", graph, {"w": normal(4, 4) / 2, **weights}, 18)


@pytest.mark.parametrize("place", [0, 637, 999])
def test_one_fault_among_a_thousand_nodes(rtx, place):
    resize = 'Resize<antialias=1, mode="linear">({}, "", same)'
    model = chain(1000, {place: resize}, same=np.ones(3, "f"))
    found = rtx.json("reduce", model, "--rewrite", "none", "-o", "small.onnx")["reduced"]
    assert operators_in("small.onnx") == ["Resize"]
    assert (found["nodes_before"], found["builds"] <= 25) == (1000, True)
    assert "ntialias" in rtx.error(*found["command"][1:])


def test_a_fault_of_two_nodes_keeps_both(rtx):
    model = chain(40, {20: "Cast<to=2>({})", 21: "Cast<to=1>({})"})
    found = rtx.json("reduce", model, "--rewrite", "none", "-o", "small.onnx")["reduced"]
    assert operators_in("small.onnx") == ["Cast", "Cast"]
    assert "UINT8" in found["failure"]


def test_a_fault_of_the_profile_keeps_its_range(rtx):
    model = chain(30, {17: "Squeeze({})"})
    options = ("--profile", "x:2x4x4..3x4x4..5x4x4", "--rewrite", "none", "-o", "small.onnx")
    found = rtx.json("reduce", model, *options)["reduced"]
    assert operators_in("small.onnx") == ["Squeeze"]
    assert "squeeze" in rtx.error(*found["command"][1:])


def test_a_mismatch_comes_with_its_inputs(cpu):
    faults = {30: "Mul({}, huge)", 31: "Sub({0}, {0})"}
    model = chain(60, faults, huge=np.float32(60000))
    np.save("x.npy", 4 * normal(1, 4, 4))
    options = ("--precision", "fp16", "--layer-precision", "*:fp16", "--input", "x.npy")
    found = cpu.json("reduce", model, "--check", *options, "-o", "small.onnx")["reduced"]
    assert found["nodes"] <= 3
    assert np.load("small.inputs.npz").files
    cpu(*found["command"][1:], status=1)


def test_a_crash_counts_as_the_failure(rtx):
    """The worker ends itself when a model with a Sign goes by."""
    Path("worker.py").write_text(
        "import os, subprocess, sys\n"
        "worker = subprocess.Popen([sys.executable, '-m', 'trtdyno', 'worker'], stdin=-1)\n"
        "while b'Sign' not in (data := os.read(0, 1 << 20)) and data:\n"
        "    os.write(worker.stdin.fileno(), data)\n"
        "worker.kill()\n"
        "os.kill(os.getpid(), 9)\n"
    )
    options = ("--worker", f"{sys.executable} worker.py", "-o", "small.onnx")
    found = rtx.json("reduce", chain(12, {5: "Sign({})"}), *options)["reduced"]
    assert operators_in("small.onnx") == ["Sign"]
    assert "signal 9" in found["failure"]


def test_nothing_is_reduced_that_is_not_the_models_fault(rtx, cpu, net):
    assert "nothing to reduce" in rtx.error("reduce", net, "-o", "small.onnx")
    assert "nothing to reduce" in cpu.error("reduce", net, "--check", "-o", "small.onnx")
    assert "--dla-core" in rtx.error("reduce", net, "--dla-core", 0, "-o", "small.onnx")
    assert not Path("small.onnx").exists()
