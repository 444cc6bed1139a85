"""The Python driver on the real bindings of TensorRT 8.6, 10 and 11, over a stand-in."""

import ast
import re
from pathlib import Path

import numpy as np
import pytest
from converted import normal
from releases import RELEASES, calls, folder_of, on_stand_in, use
from support import BRIEFLY, BUILD, ROOT, save_model

DYNAMIC = """(float[n,4] x, int64[2] size) => (float[a,b] y, int64[2,k] places) {
    r = Relu(x)  p = MatMul(r, w)  y = Reshape(p, size)  places = NonZero(r)
}"""
PRODUCT = "(float[2,4] x) => (float[2,4] y) { r = Relu(x)  y = MatMul(r, w) }"
PROFILES = ("--profile", "x:1x4..2x4,size:1x1..4x4", "--profile", "x:3x4..4x4,size:1x1..8x2")


def product(path="m.onnx", size=4):
    weights = normal(4, size)
    save_model(path, PRODUCT.replace("[2,4] y", f"[2,{size}] y"), {"w": weights})
    return weights


def run(program, model, *options):
    np.save("x.npy", np.float32([[1, 0, 0, 0], [0, 1, 0, 0]]))
    program("run", model, "--input", "x.npy", "-o", "y.npy", *options)
    return np.load("y.npy")


def drive_builder(trt, release):
    product()
    Path("lib.so").touch()
    options = "--opt-level 4 --memory-pool workspace:1MiB --no-tf32 --sparsity --direct-io"
    options += " --tactic-source jit-convolutions:off --version-compatible --instance-norm plugin"
    options += " --hardware-compatible ampere-plus --timing-iterations 2 --max-aux-streams 1"
    options += " --mark-output r --exclude-output y --timing-cache t.cache --refittable"
    options += " --dynamic-plugin lib.so --embed-plugin lib.so --builder-flag debug:on"
    if release not in ("8.6", "10.0"):
        options += " --max-tactics 9 --tiling-level 2 --tiling-l2-bytes 64 --debug-unfused"
        options += " --runtime-platform windows-amd64 --parser-flag adjust-for-dla:on"
        options += " --preview aliased-plugin-io-10-03:on"
    if not release.startswith("11"):
        options += " --precision fp16+int8 --timing-only --precision-method builder"
        options += " --layer-precision r_node:fp32 --tensor-type x:fp32,y:fp32"
    if release != "11.0":
        options += " --dla-core 1 --gpu-fallback --layer-device r_node:gpu"
    for _ in range(2):
        trt("build", "m.onnx", *options.split(), "--no-cache", "-o", "all.engine")
    assert ["plugins_to_serialize", ["lib.so", "libnvinfer_vc_plugin.so"]] in calls()
    assert ["max_aux_streams", 1] in calls()
    assert (["set_device_type", "r_node", "GPU"] in calls()) == (release != "11.0")
    save_model("bad.onnx", PRODUCT.replace(" y", " refused"), {"w": normal(4, 4)})
    assert "the stand-in refuses this" in trt.error("build", "bad.onnx", "-o", "bad.engine")


def drive_runtime(trt, release):
    weights, x = normal(4, 4), normal(3, 4)
    save_model("dynamic.onnx", DYNAMIC, {"w": weights})
    debugs = release != "8.6"
    marked = ("--debug-tensor", "p") * debugs
    trt("build", "dynamic.onnx", *PROFILES, *marked, "-o", "d.engine")
    np.save("x.npy", x)
    inputs = ("--input", "x=x.npy", "--value", "size:6x2", "--use-profile", 1)
    loading = ("--allow-host-code", "--lean-runtime", "lib.so")
    trt("run", "d.engine", *inputs, *loading, "-o", "y.npz", *("--dump-debug", "p.npz") * debugs)
    expected = np.maximum(x, 0) @ weights
    np.testing.assert_allclose(np.load("y.npz")["y"], expected.reshape(6, 2), atol=1e-6)
    assert np.array_equal(np.load("y.npz")["places"], np.nonzero(x > 0))
    if debugs:
        np.testing.assert_allclose(np.load("p.npz")["p"], expected, atol=1e-6)
    result = trt.result("bench", "m.onnx", *BRIEFLY, "--profile-layers")
    assert result["backend"]["version"].startswith(release)
    assert [layer["mean_ms"] for layer in result["layers"]] == [0.25, 0.25]


def drive_weights(trt, release):
    weights, others = product(), product("other.onnx")
    product("wider.onnx", 6)
    trt("build", "m.onnx", "--refittable", "-o", "r.engine")
    assert np.array_equal(run(trt, "r.engine"), weights[:2])
    if release == "8.6":
        assert "TensorRT 10" in trt.error("bench", "r.engine", "--refit", "other.onnx")
        return
    assert np.array_equal(run(trt, "r.engine", "--refit", "other.onnx"), others[:2])
    assert "do not fit" in trt.error("bench", "r.engine", "--refit", "wider.onnx")
    if release == "10.0":
        assert "10.1" in trt.error("bench", "m.onnx", "--weight-streaming")
        return
    streaming = ("--strongly-typed", "--weight-streaming", "--weight-budget", "25%")
    assert "250 B of" in " ".join(trt.result("bench", "m.onnx", *BRIEFLY, *streaming)["notes"])
    assert ["weight_streaming_budget_v2", 250] in calls()


def names_in_the_driver():
    files = (ROOT / "python" / "trtdyno" / "_tensorrt").glob("*.py")
    nodes = [node for file in files for node in ast.walk(ast.parse(file.read_text()))]
    own = {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    attributes = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    return {name for name in attributes - own if re.fullmatch(r"[a-z]+(_\w+)+", name)}


def strings_in(bindings):
    return set(re.findall(r"\w+", bindings.read_text("latin-1")))


@pytest.mark.parametrize("release", RELEASES)
def test_the_driver_builds_loads_and_runs_with_each_releases_signatures(python, release):
    trt = on_stand_in(python, release)
    for drive in (drive_builder, drive_runtime, drive_weights):
        drive(trt, release)
    if release != "10.16":
        return
    # It has every function that the driver calls, but for 8.6's old ones and TensorRT-RTX's.
    trt("trtexec", "--onnx=m.onnx", "--persistentCacheRatio=0.5", "--duration=0", "--warmUp=0")
    offered = strings_in(folder_of(release) / "tensorrt_bindings" / "tensorrt.so")
    unused = (names_in_the_driver() & offered) - {name for name, *_ in calls()}
    assert unused <= {
        *("create_runtime_config", "device_memory_size", "get_plugin_creator"),
        *("get_tensor_strides", "set_output_type"),
    }


@pytest.mark.parametrize("release", RELEASES)
def test_each_callback_has_the_name_that_the_bindings_call(release):
    source = (ROOT / "python" / "trtdyno" / "_tensorrt" / "callbacks.py").read_text()
    names = {node.arg for node in ast.walk(ast.parse(source)) if isinstance(node, ast.keyword)}
    lacking = names - strings_in(folder_of(release) / "tensorrt_bindings" / "tensorrt.so")
    from_10 = {"phase_start", "step_complete", "phase_finish", "process_debug_tensor"}
    assert lacking == (from_10 | {"reallocate_output_async"} if release == "8.6" else set())


def test_a_stripped_engine_never_runs_without_its_own_weights(python):
    trt = on_stand_in(python, "11.4")
    weights, others = product(), product("other.onnx")
    assert np.array_equal(run(trt, "m.onnx", "--strip-weights"), weights[:2])
    trt("build", "m.onnx", "--strip-weights", "-o", "s.engine")
    assert np.array_equal(run(trt, "s.engine", "--refit", "m.onnx"), weights[:2])
    assert "--refittable too" in trt.error("bench", "s.engine", "--refit", "other.onnx")
    assert "without its weights" in trt.error("bench", "s.engine")
    Path("s.engine.json").unlink()
    assert "without its weights" in trt.error("bench", "s.engine")
    trt("build", "m.onnx", "--strip-weights", "--refittable", "-o", "s.engine")
    assert np.array_equal(run(trt, "s.engine", "--refit", "other.onnx"), others[:2])
    lowered = ("--strip-weights", "--precision", "fp16", "-o", "s.engine")
    assert "trtdyno convert" in trt.error("build", "m.onnx", *lowered)


def test_an_operator_is_built_once_its_plugin_is_loaded(python):
    trt = on_stand_in(python, "10.16")
    build = (
        "build",
        save_model("m.onnx", "(float[4] x) => (float[4] y) { y = test.Roll(x) }"),
        "-o",
        "m.engine",
    )
    assert "it needs a plugin" in trt.error(*build)
    trt(*build, env={"STAND_IN_PLUGIN": "Roll"})
    assert Path("m.engine").exists()


def test_our_trtexec_takes_the_flags_for_weights_and_tensors(python):
    trt = on_stand_in(python, "10.16")
    weights, x = product(), np.eye(2, 4, dtype="f")
    x.tofile("x.bin")
    weights[:2].tofile("y.bin")
    flags = "--onnx=m.onnx --duration=0 --warmUp=0 --loadInputs=x:x.bin --stronglyTyped"
    flags += " --stripAllWeights --allowWeightStreaming --weightStreamingBudget=-1 --dumpRefit"
    flags += " --markDebug=r --saveDebugTensors=r:r.bin --saveAllDebugTensors=numpy"
    flags += " --dumpRawBindingsToFile --dumpOptimizationProfile --infStreams=2 --threads"
    flags += " --loadRefOutputs=y:y.bin --accuracyThreshold=1e-6 --monitorMemory"
    log = trt("trtexec", *flags.split()).stdout
    assert "Model input x (profile 0): min=2x4" in log
    assert "Accuracy loss for tensor y (l0): 0\n" in log
    assert ["weight_streaming_budget_v2", 600] in calls()
    assert ["set_flag", "MONITOR_MEMORY"] in calls()
    assert Path("y.output.2.4.fp32.raw").read_bytes() == weights[:2].tobytes()
    assert Path("r.bin").read_bytes() == np.load("0000_r.npy").tobytes() == x.tobytes()
    over_input = flags.replace("r:r.bin", "r:x.bin").split()
    assert "would replace" in trt("trtexec", *over_input, status=1).stderr
    timed = ("--onnx=m.onnx", "--refit", "--timeRefit", "--timeDeserialize")
    assert re.search("First deserialization.*refitted in", trt("trtexec", *timed).stdout, re.S)


@pytest.mark.parametrize("release", ["10.16", "11.4"])
def test_a_real_runtime_on_too_old_a_driver_says_so(python, net, release):
    lean = next(folder_of(release).glob("tensorrt_lean_libs/libnvinfer_lean.so.*"))
    Path("real").mkdir()
    Path("real/tensorrt.py").write_text("from tensorrt_bindings import *\n")
    with Path("real/tensorrt.py").open("a") as file:
        print("from tensorrt_bindings import __version__", file=file)
    trt = use(python, release, Path("real").absolute(), lean)
    assert "need driver 525" in trt.error("bench", net, status=3)
    with trt.start("doctor") as doctor:
        assert "need driver 525" in doctor.communicate()[0]
    assert doctor.returncode in (0, 3)


def test_a_gpu_that_is_split_by_mig_gets_a_warning(python, net):
    env = {"TRTDYNO_NVML": str(BUILD / "lib" / "libstand_in_nvml.so"), "STAND_IN_MIG": "1"}
    result = on_stand_in(python, "11.4").result("bench", net, *BRIEFLY, env=env)
    assert result["conditions"]["partitioned"]
    assert "gpu-partitioned" in [one["code"] for one in result["diagnostics"]]
