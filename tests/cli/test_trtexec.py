"""`trtdyno trtexec` in place of NVIDIA's, and the backend that runs NVIDIA's."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import BUILD, ROOT, save_model, shared_data

SHORT = ("--warmUp=0", "--duration=0", "--iterations=20")


def form_of(log):
    """Each line up to its first value, without TensorRT's own lines and advice."""
    lines = [re.sub(r"^\[[^]]*\] ", "", line) for line in log.splitlines()]
    kept = [line for line in lines if line.startswith(("[I]", "&")) and "[TRT]" not in line]
    forms = [re.sub(r"\d[\d.x]*(e-\d+)?", "N", re.split(r":| #| are ", line)[0]) for line in kept]
    return [form for at, form in enumerate(forms) if form != forms[at - 1]]


def test_modelopts_call_gets_its_latency(cpu, net):
    flags = "--avgRuns=5 --stronglyTyped --saveEngine=e.trt --timingCacheFile=t.cache"
    done = cpu("trtexec", *flags.split(), *SHORT, f"--onnx={net}")
    assert float(re.search(r"\[I\] Latency:.*?median = ([\d.]+) ms", done.stdout)[1]) > 0
    assert done.stdout.splitlines()[-1].startswith("&&&& PASSED TensorRT.trtexec")
    assert "Automatically overriding shape to: 1x3x16x16" in done.stderr
    assert "neither read nor written" in done.stderr
    assert "Throughput" in cpu("trtexec", "--loadEngine=e.trt", *SHORT).stdout


def test_the_lines_are_trtexecs(cpu):
    real = form_of(shared_data("trtexec/squeezenet_fp16.log").read_text())
    model = shared_data("models/squeezenet1_1_fp32.onnx")
    ours = form_of(cpu("trtexec", f"--onnx={model}", "--fp16", *SHORT).stdout)
    gpu = slice(real.index("[I] === Device Information ==="), real.index("[I] TensorRT version"))
    del real[gpu]
    real.remove("[I] Saved N bytes of timing cache to c")
    assert ours == real


def test_the_exports(cpu, net):
    x = np.random.default_rng(0).normal(size=(2, 3, 16, 16)).astype("f")
    x.tofile("x.bin")
    np.save("x.npy", x)
    cpu("run", net, "--input", "x.npy", "-o", "y.npy")
    exports = ("--exportTimes=t", "--exportProfile=p", "--exportOutput=o", "--separateProfileRun")
    inputs = ("--shapes=*:2x3x16x16", "--loadInputs='x':x.bin", "--percentile=90")
    log = cpu("trtexec", f"--onnx={net}", *inputs, *exports, *SHORT).stdout
    times, profile, (output,) = (json.loads(Path(name).read_text()) for name in "tpo")
    latencies = sorted(query["latencyMs"] for query in times)
    shown = float(re.search(r"\] Latency:.*percentile\(90%\) = ([\d.]+)", log)[1])
    assert (len(times), shown) == (20, pytest.approx(latencies[17], rel=1e-5))
    assert sum(layer["percentage"] for layer in profile[1:]) == pytest.approx(100)
    assert (output["name"], output["dimensions"]) == ("y", "2x10")
    np.testing.assert_allclose(output["values"], np.load("y.npy").ravel(), rtol=1e-6)


@pytest.mark.parametrize(
    ("flag", "cause"),
    [
        ("--quickly", "Unknown option: --quickly"),
        ("--safe", "DRIVE OS"),
        ("--builderOptimizationLevel=2", "--builderOptimizationLevel 2"),
        ("--useDLACore=0", "--useDLACore does not apply"),
        ("--sparsity=force", "force"),
        ("--useCudaGraph", "need a GPU"),
        ("--layerPrecisions=c_node:fp32", "--precisionConstraints"),
        ("--iterations=many", "--iterations"),
        ("--shapes=z:1x3", '"z"'),
        ("--saveEngine=net.onnx", "replace the model"),
        ("--directIO", "cannot honour"),
    ],
)
def test_a_flag_that_cannot_be_honoured_fails(cpu, net, flag, cause):
    done = cpu("trtexec", f"--onnx={net}", flag, status=1)
    assert re.search(r"\[E\].*" + re.escape(cause), done.stderr)
    assert done.stdout.splitlines()[-1].startswith("&&&& FAILED")


@pytest.mark.parametrize(
    ("flag", "ours"),
    [
        ("--fp16", "--precision fp16"),
        ("--minShapes=x:1", "--profile"),
        ("--pool-limit", "--memory-pool"),
    ],
)
def test_another_tools_flag_gets_our_spelling(cpu, net, flag, ours):
    assert f"here that is `{ours}`" in cpu.error("bench", net, flag)


def test_every_flag_in_the_docs_table_gets_a_spelling_or_is_ours(cpu):
    table = (ROOT / "docs/trtexec.md").read_text().partition("## From other tools")[2]
    own = cpu("bench", "--help").stdout
    for trtexec, polygraphy in re.findall(r"^\|([^|]*)\|([^|]*)\|", table, re.M):
        for flag in re.findall(r"--\w[\w-]*", trtexec + polygraphy):
            assert f"{flag} " in own or "here that is" in cpu.error("bench", "m.onnx", flag), flag


@pytest.mark.parametrize(
    ("algorithm", "loss"), [("l0", 0.1), ("l1", 0.2), ("l2", 0.4), ("lInf", 2)]
)
def test_outputs_are_held_to_a_reference(cpu, net, algorithm, loss):
    cpu("trtexec", f"--onnx={net}", "--dumpRawBindingsToFile", *SHORT)
    (np.fromfile("y.output.1.10.fp32.raw", "f") + 2 * np.eye(10, dtype="f")[3]).tofile("y.bin")
    flags = (
        f"--onnx={net}",
        *SHORT,
        "--loadRefOutputs=y:y.bin",
        f"--accuracyAlgorithm={algorithm}",
    )
    cpu("trtexec", *flags, f"--accuracyThreshold={1.01 * loss}")
    cpu("trtexec", *flags, f"--accuracyThreshold={0.99 * loss}", status=1)


def test_skip_inference_builds_with_no_gpu_and_no_backend_named(rtx, net, no_gpu):
    del rtx.env["TRTDYNO_BACKEND"]
    rtx("trtexec", f"--onnx={net}", "--skipInference", "--saveEngine=m.engine")
    log = rtx("trtexec", "--loadEngine=m.engine", "--getPlanVersionOnly").stdout
    assert "Plan was created with TensorRT version 1.6" in log


def test_it_fails_without_a_gpu(native, net, no_gpu):
    assert "&&&& FAILED" in native("trtexec", f"--onnx={net}", status=1).stdout


def test_a_link_named_trtexec():
    Path("trtexec").symlink_to(BUILD / "bin" / "trtdyno")
    assert "--onnx=VALUE" in subprocess.check_output(["./trtexec"], text=True)


def test_fp16_and_old_spellings_build_on_rtx(rtx, net):
    shapes = ("--minShapes=x:1x3x16x16", "--maxShapes=x:8x3x16x16", "--workspace=512")
    formats = ("--inputIOFormats=fp16:chw", "--outputIOFormats=fp16:chw")
    flags = ("--fp16", "--buildOnly", "--saveEngine=m.engine", *shapes, *formats)
    rtx("trtexec", f"--onnx={net}", *flags)
    (entry,) = rtx.json("cache", "list")["cache"]["entries"]
    assert entry["manifest"]["options"].items() >= {
        ("precision", "fp16"),
        ("convert-io", ""),
        ("memory-pool", "workspace:536870912B"),
        ("profile", "x:1x3x16x16..8x3x16x16..8x3x16x16"),
    }
    assert Path("m.engine").stat().st_size == entry["manifest"]["plan"]["bytes"]


STAND_IN = """
import json, shutil, sys
print("&&&& RUNNING TensorRT.trtexec [TensorRT v{version}] #", *sys.argv[1:])
flags = dict(word.partition("=")[::2] for word in sys.argv[1:])
json.dump(flags, open("flags.json", "w"))
if "--fail" in flags:
    sys.exit("[E] [TRT] no tactic")
for flag, name in (("--exportTimes", "times.json"), ("--exportProfile", "profile.json")):
    if flag in flags:
        shutil.copy("{exports}/" + name, flags[flag])
if "--saveEngine" in flags:
    open(flags["--saveEngine"], "w").write("plan")
"""


def stand_in(version):
    """trtexec needs a GPU, so this one hands over what a real one exported."""
    script = STAND_IN.format(version=version, exports=shared_data("trtexec"))
    Path("their trtexec").write_text(f"#!{sys.executable}{script}")
    Path("their trtexec").chmod(0o755)
    return ("--backend", "trtexec", "--trtexec", "./their trtexec")


@pytest.mark.parametrize(
    ("version", "given", "absent"),
    [
        (8503, "--noDataTransfers --useCudaGraph --streams --plugins --fp16", "--infStreams"),
        (101600, "--useSpinWait --infStreams --staticPlugins --separateProfileRun", "--plugins"),
        (110100, "--infStreams --staticPlugins", "--fp16 --noDataTransfers --useCudaGraph"),
    ],
)
def test_the_backend_suits_its_flags_to_the_release(native, net, version, given, absent):
    options = ("--precision", "fp16", "--streams", 2, "--plugin", "a;b.so", "--profile-layers")
    result = native.result("bench", net, *stand_in(version), *options, "--batch", 4)
    flags = json.loads(Path("flags.json").read_text())
    assert set(given.split()) <= set(flags)
    assert not set(absent.split()) & set(flags)
    assert flags["--optShapes"] == flags["--shapes"] == "x:4x3x16x16"
    assert not Path(flags["--exportTimes"]).parent.exists()
    times = json.loads(shared_data("trtexec/times.json").read_text())
    assert result["latency_ms"]["samples"] == [query["latencyMs"] for query in times]
    assert sum(layer["share"] for layer in result["layers"]) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize(("version", "constraints"), [(8503, "prefer"), (100300, "obey")])
def test_the_backend_only_prefers_pins_beside_qdq_on_release_8(native, version, constraints):
    text = """(float[1,8,16,16] x) => (float[1,8,1,1] y) {
        c = Conv(x, w)  y = ReduceMean<axes=[2,3]>(c) }"""
    model = save_model("m.onnx", text, {"w": np.ones((8, 8, 1, 1), "f")})
    native("convert", model, "--precision=fp32+int8", "--timing-only", "-o", "q.onnx")
    native("bench", "q.onnx", *stand_in(version), "--precision=fp16")
    assert json.loads(Path("flags.json").read_text())["--precisionConstraints"] == constraints


def test_remote_tuning_only_builds_and_needs_10_15(native, net):
    remote = "--trtexec-arg=--remoteAutoTuningConfig=ssh://me:secret@board"
    assert "10.15" in native.error("bench", net, *stand_in(100300), remote)
    result = native.result("bench", net, *stand_in(101500), remote, "--log", "log")
    assert (result["status"], result.get("latency_ms")) == ("ok", None)
    assert {"--safe", "--skipInference"} <= set(json.loads(Path("flags.json").read_text()))
    assert "secret" not in Path("log").read_text()


def test_the_backends_failures(native, net):
    assert "no tactic" in native.error(
        "bench", net, *stand_in(8503), "--trtexec-arg=--fail", status=3
    )
    assert "--energy" in native.error("bench", net, *stand_in(8503), "--energy")
    assert "8.6" in native.error("bench", net, *stand_in(8503), "--opt-level", 2)
    assert "`bench` and `build`" in native.error("run", net, *stand_in(8503))
