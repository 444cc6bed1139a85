"""Real models in each precision, built by TensorRT-RTX. They need no GPU."""

import os
from pathlib import Path

import numpy as np
import pytest
import real_models
from support import ROOT, shared_data

MAKERS = {
    "squeezenet": lambda path: shared_data("models/squeezenet1_1_fp32.onnx"),
    "resnet50": lambda path: real_models.resnet(path, 50),
    "vit": real_models.vit,
    "minilm": lambda path: real_models.download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"),
}


@pytest.fixture(scope="module", params=MAKERS)
def model(request, tmp_path_factory):
    """With a file of two samples."""
    folder = tmp_path_factory.mktemp(request.param)
    random = np.random.default_rng(0)
    if request.param == "minilm":
        mask = np.int64(np.arange(32) < [[32], [9]])
        ids = random.integers(1000, 20000, mask.shape) * mask
        np.savez(folder / "data.npz", input_ids=ids, attention_mask=mask, token_type_ids=0 * mask)
    else:
        np.savez(folder / "data.npz", input=random.normal(size=(2, 3, 224, 224)).astype("f"))
    yield MAKERS[request.param](folder / "model.onnx"), folder / "data.npz"
    (folder / "model.onnx").unlink(missing_ok=True)


def use_release_for_int8(rtx):
    folder = ROOT / ".dev" / "rtx-int8"
    if not folder.is_dir():
        pytest.skip("TensorRT-RTX 1.7 is absent; ./dev test installs it")
    rtx.env["PYTHONPATH"] = str(folder) + os.pathsep + rtx.env["PYTHONPATH"]


@pytest.mark.parametrize("precision", ["fp16", "bf16", "fp8", "int8"])
def test_tensorrt_rtx_builds_it(rtx, model, precision):
    path, samples = model
    if precision == "int8":
        use_release_for_int8(rtx)
    options = ("--precision", precision, "--no-cache", "--target-gpu", "sm120")
    calibration = ("--calib", samples) if "8" in precision else ()
    result = rtx.result("build", path, "-o", "m.engine", *options, *calibration)
    conversion = result["precision"]["conversion"]
    assert conversion["nodes"][precision] >= 20
    assert precision != "fp16" or conversion["cosine"] >= 0.999
    Path("m.engine").unlink()
