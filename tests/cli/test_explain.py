"""Where the time goes."""

from pathlib import Path

import numpy as np
import pytest
from converted import normal
from releases import on_stand_in
from support import BRIEFLY, save_model, shared_data

TWO_PRODUCTS = """(float[256,256] x) => (float[256,8] y) {{
    a = MatMul(x, w1)  r = Relu(a)  {more}  y = MatMul({last}, w2)
}}"""


def products(path, more="", last="r"):
    weights = {"w1": normal(256, 1024), "w2": normal(1024, 8), "w3": normal(1024, 1024)}
    return save_model(path, TWO_PRODUCTS.format(more=more, last=last), weights)


def test_each_layer_has_its_nodes_work_and_time(cpu):
    result = cpu.result("explain", products("m.onnx"), *BRIEFLY)
    found = result["explanation"]
    first = found["layers"][0]
    assert (first["onnx_nodes"][0], first["precision"]) == ("a_node", "float32")
    assert first["multiply_adds"] == 256 * 256 * 1024
    assert first["bytes"] == 4 * (256 * 256 + 2 * 256 * 1024)
    assert sum(layer["ms"] for layer in found["layers"]) == pytest.approx(
        result["latency_ms"]["median"]
    )
    assert found["limits"]["source"] == "measured"
    assert first["compute_share"] > 0


def test_two_models_differ_where_one_has_more_work(cpu):
    models = (products("a.onnx"), products("b.onnx", "more = MatMul(r, w3)", "more"))
    parts = cpu.json("explain", *models, *BRIEFLY)["time_differences"]
    (added,) = (one for one in parts if one["part"] == "MatMul" and not one["nodes"])
    assert added["baseline_ms"] == 0 < added["candidate_ms"]
    changes = [abs(one["candidate_ms"] - one["baseline_ms"]) for one in parts]
    assert changes == sorted(changes, reverse=True)
    assert "one model or two" in cpu.error("explain", *models, "a.onnx")


@pytest.mark.parametrize("name", ["models/squeezenet1_1_fp32.onnx", "detectors/yolox_nano.onnx"])
def test_nearly_all_of_a_real_models_time_is_placed(cpu, name):
    result = cpu.result("explain", shared_data(name), *BRIEFLY)
    assert result["explanation"]["attributed_share"] >= 0.95
    unplaced = {one["type"] for one in result["explanation"]["layers"] if not one["onnx_nodes"]}
    assert not unplaced & {"SpaceToDepth", "Gather"}


def test_quantising_that_runs_alone_is_a_finding(cpu, net):
    np.save("calib.npy", normal(8, 3, 16, 16))
    options = ("--precision", "int8", "--calib", "calib.npy", "--batch", 8)
    assert "unfused-qdq" in cpu("explain", net, *options, *BRIEFLY).stdout


def test_an_engine_is_explained_by_its_source_while_that_is_unchanged(python):
    trt = on_stand_in(python, "11.4")
    trt.env["HOME"] = str(Path.cwd())  # The manifest then has ~ in the source's path.
    trt("build", products("m.onnx").absolute(), "-o", "m.engine")
    found = trt.result("explain", "m.engine", *BRIEFLY)["explanation"]
    assert found["limits"]["source"] == "properties"
    assert found["layers"][0]["multiply_adds"] == 256 * 256 * 1024
    Path("m.onnx").unlink()
    assert "not at hand" in trt("explain", "m.engine", *BRIEFLY).stderr
