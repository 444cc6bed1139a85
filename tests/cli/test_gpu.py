"""What only a GPU can show. TRTDYNO_TEST_TRTEXEC names NVIDIA's trtexec, and
TRTDYNO_TEST_TRTEXEC_FLAGS any flags that its builds need."""

import ctypes
import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from converted import normal
from decoder import greedy, save_decoder
from support import BRIEFLY, BUILD, children_of, resident_kib, save_model, wait_for
from test_bindings import product
from test_trtexec import form_of
from test_tune import journal, residual_net

FLAGS = os.environ.get("TRTDYNO_TEST_TRTEXEC_FLAGS", "").split()
SUM = "(float[n,64] a, int64[n,64] b) => (float[n,64] y) { c = Cast<to=1>(b)  y = Add(a, c) }"


@pytest.fixture(autouse=True)
def gpu(native):
    doctor = json.loads(native.start("doctor", "--json", "-").communicate()[0])
    if not doctor["components"]["cuda"]["works"]:
        pytest.skip("this machine has no GPU")


@pytest.fixture
def real():
    return os.environ.get("TRTDYNO_TEST_TRTEXEC") or pytest.skip("there is no trtexec")


@pytest.fixture
def trtdyno():
    sys.path.insert(0, str(BUILD / "python"))
    return pytest.importorskip("trtdyno")


@pytest.fixture(params=["native", "python"])
def on_rtx(request):
    pytest.importorskip("tensorrt_rtx")
    return {"backend": "tensorrt-rtx", "driver": request.param}


def test_a_loop_does_not_grow(trtdyno, on_rtx):
    model = save_model("m.onnx", SUM)
    sizes = []
    with trtdyno.Benchmarker(isolate=True, cache=False, **on_rtx) as benchmarker:
        for _ in range(100):
            assert benchmarker.bench(model, warmup=1, iterations=12).status == "ok"
            (worker,) = children_of(os.getpid())
            sizes.append(resident_kib(worker))
    assert max(sizes[20:]) - sizes[20] < 4096


def test_cuda_tensors_are_used_where_they_lie(trtdyno, on_rtx):
    torch = pytest.importorskip("torch")
    inferencer = trtdyno.Inferencer(save_model("m.onnx", SUM), batch=4, **on_rtx)
    ones = np.ones((4, 64), "i8")
    a = torch.randn(4 * 64 + 1, device="cuda")
    aligned, odd = a[:-1].view(4, 64), a[1:].view(4, 64)
    first = torch.from_dlpack(inferencer.run({"a": aligned, "b": ones})["y"])
    second = torch.from_dlpack(inferencer.run({"a": odd, "b": torch.tensor(ones).cuda()})["y"])
    assert first.is_cuda
    assert torch.equal(first, aligned + 1)
    assert torch.equal(second, odd + 1)
    with pytest.raises(trtdyno.InputError, match="contiguous"):
        inferencer.run({"a": torch.randn(64, 4, device="cuda").T, "b": ones})


def test_the_callers_cuda_context_stays_current(trtdyno, on_rtx):
    cuda, own, current = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p(), ctypes.c_void_p()
    assert cuda.cuInit(0) == cuda.cuCtxCreate_v2(ctypes.byref(own), 0, 0) == 0
    trtdyno.bench(save_model("m.onnx", SUM), warmup=1, iterations=12, **on_rtx)
    cuda.cuCtxGetCurrent(ctypes.byref(current))
    cuda.cuCtxDestroy_v2(own)
    assert current.value == own.value


def test_a_stripped_engine_takes_other_weights(trtdyno, on_rtx):
    product()
    others = product("other.onnx")
    try:
        engine = trtdyno.build("m.onnx", strip_weights=True, refittable=True, **on_rtx)
    except trtdyno.BackendError as error:
        if "CUDA error 222" not in str(error):
            raise
        pytest.skip("the driver refuses the code that TensorRT-RTX compiles for this build")
    found = trtdyno.Inferencer(engine, refit="other.onnx", **on_rtx).run(np.eye(2, 4, dtype="f"))[
        "y"
    ]
    assert np.allclose(found, others[:2], rtol=5e-3)


@pytest.mark.parametrize("backend", ["tensorrt-rtx", "ort-cuda"])
def test_a_decoders_cache_is_carried_over_on_the_device(native, backend):
    weights, prompts = save_decoder(), np.int64([[3, 1, 4, 1, 5], [9, 2, 6, 5, 3]])
    np.save("prompts.npy", prompts)
    options = ("--generate", "5:9", "--batch", 2, "--input", "input_ids=prompts.npy")
    native.env["NVIDIA_TF32_OVERRIDE"] = "0"
    found = native.result("bench", "decoder.onnx", *options, *BRIEFLY, "--backend", backend)
    assert found["generation"]["tokens"] == greedy(weights, prompts[0], 9)


def test_our_trtexec_prints_what_nvidias_does(native, real):
    model = save_model("m.onnx", SUM)
    flags = (
        f"--onnx={model}",
        "--duration=0.2",
        "--saveEngine=e",
        "--shapes=a:2x64,b:2x64",
        *FLAGS,
    )
    reports = ("--dumpProfile", "--separateProfileRun", "--useCudaGraph")
    for words in (flags, ("--loadEngine=e", flags[1], flags[3], *reports)):
        theirs = subprocess.check_output([real, *words], text=True, stderr=subprocess.DEVNULL)
        ours = native("trtexec", *words).stdout
        assert [*map(squeezed, form_of(ours))] == [*map(squeezed, form_of(theirs))]


def squeezed(line):
    """A profile's columns are as wide as its names and numbers."""
    return re.sub(" +", " ", line)


def test_the_backend_runs_nvidias_trtexec(native, real):
    theirs = ("--backend", "trtexec", "--trtexec", real, *(f"--trtexec-arg={f}" for f in FLAGS))
    model = save_model("m.onnx", SUM)
    built = native.result("bench", model, *theirs, "--batch", 8, "--duration", "200ms")
    assert (built["batch"], built["mode"]["cuda_graph"]) == (8, True)
    native("build", model, *theirs, "--batch", 8, "-o", "m.engine")
    load = (
        "m.engine",
        "--shape",
        "a:8x64,b:8x64",
        "--duration",
        "200ms",
        "--copies",
        "--profile-layers",
    )
    loaded, ours = native.result("bench", *load, *theirs), native.result("bench", *load)
    assert (loaded["batch"], loaded["backend"]["device"]) == (8, ours["backend"]["device"])
    assert {layer["name"] for layer in loaded["layers"]} == {x["name"] for x in ours["layers"]}


def test_two_workers_merge_into_one_timing_cache(native, real):
    worker = ("--worker", shlex.join(map(str, [*native.command, "worker"])))
    text = "(float[1,8,8,8] x) => (float[1,C,8,8] y) { y = Conv(x, w) }"
    models = [
        save_model(f"{c}.onnx", text.replace("C,", f"{c},"), {"w": normal(c, 8, 1, 1)})
        for c in (8, 16)
    ]
    options = (*BRIEFLY, *os.environ.get("TRTDYNO_TEST_OPTIONS", "").split())
    native("bench", models[0], *options, "--timing-cache", "one", *worker)
    done = native(
        "bench", *models, *options, "--timing-cache", "two", *worker, *worker, "--log", "log"
    )
    (merged,) = (path for path in Path().glob("two.*") if path.suffix != ".lock")
    assert "leaving the timing cache" not in done.stderr
    assert merged.stat().st_size > 1.3 * Path("one").stat().st_size


def test_tuning_leaves_the_gpu_to_one_worker(rtx):
    data = ("--data", "data.npy", "--calib", "calib.npy", "--max-error", "5%", "-o", "out")
    search = (residual_net(2), *data, "--max-trials", 4, "--all-gpus")
    with rtx.start("tune", *search, "--json", "-") as process:
        wait_for(lambda: len(journal()) > 1 or process.poll() is not None, 120)
        query = ["nvidia-smi", "--query-compute-apps=pid", "--format=csv,noheader"]
        on_gpus = set(map(int, subprocess.check_output(query).split()))
        busy = on_gpus & set(children_of(process.pid))
        output, errors = process.communicate(timeout=300)
    assert process.returncode == 0, errors
    assert len(busy) <= len(subprocess.check_output(["nvidia-smi", "-L"]).splitlines())
    tuning = json.loads(output)["tuning"]
    assert tuning["held_out"][tuning["winner"]]["within_budget"]
    rtx("check", "out/best.engine", "--against", "m.onnx", *data[:2], *data[4:6])
