import subprocess

import pytest
from support import BRIEFLY, BUILD

STAND_IN_GPU = {"TRTDYNO_CUDA": str(BUILD / "lib" / "libstand_in_cuda.so")}
NO_TENSORRT = {"TRTDYNO_TENSORRT": "/absent", "TRTDYNO_TENSORRT_RTX": "/absent"}


def test_the_program_links_no_vendor_library():
    linked = subprocess.run(
        ["ldd", BUILD / "bin" / "trtdyno"], capture_output=True, text=True, check=True
    ).stdout
    assert "libstdc++" in linked
    for name in (
        "libcuda",
        "libnvidia",
        "libnvinfer",
        "libtensorrt",
        "libonnxruntime",
        "libpython",
    ):
        assert name not in linked


@pytest.mark.usefixtures("no_gpu")
def test_auto_takes_the_cpu_where_there_is_no_gpu_and_says_so(native, net):
    assert "using ort-cpu" in native("bench", net, *BRIEFLY).stderr


def test_auto_never_takes_the_cpu_beside_a_gpu(native, net):
    (embedded,) = (BUILD / "lib" / "trtdyno").glob("libonnxruntime.so")
    env = STAND_IN_GPU | NO_TENSORRT | {"TRTDYNO_ONNXRUNTIME": str(embedded)}
    error = native.error("bench", net, status=3, env=env)
    for part in ("Stand-in GPU", "pip install tensorrt", "--backend ort-cpu"):
        assert part in error


def test_a_broken_driver_is_no_reason_to_take_the_cpu(native, net):
    assert "CUDA does not work" in native.error(
        "bench", net, status=3, env={"TRTDYNO_CUDA": str(net.absolute())}
    )


def test_an_explicit_library_is_the_only_one_tried(cpu, net):
    assert "does not exist" in cpu.error("bench", net, "--library", "absent.so", status=3)
    library = cpu.result("bench", net, *BRIEFLY)["backend"]["library"]
    assert cpu.result("bench", net, *BRIEFLY, "--library", library)["backend"]["library"] == library


def test_onnx_runtime_starts_without_its_telemetry(cpu, net, tmp_path):
    home = tmp_path / "home"
    home.mkdir()
    # It is also off where variables such as CI are set.
    cpu.env = {"HOME": str(home), "TRTDYNO_BACKEND": "ort-cpu"}
    cpu("bench", net, *BRIEFLY)
    assert not list(home.rglob("*onnxruntime*"))


def test_doctor_says_what_it_found_and_how_to_get_the_rest(native):
    components = native.json("doctor", status=3, env=STAND_IN_GPU | NO_TENSORRT)["components"]
    assert "Stand-in GPU" in components["cuda"]["details"][1]
    assert components["ort-cpu"]["works"]
    assert not components["tensorrt"]["works"]
    assert components["tensorrt"]["remedy"].startswith("pip install tensorrt")
