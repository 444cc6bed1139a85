"""A sample of each stored format, as its release wrote it, must open in every later one."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from support import BRIEFLY

STORED = Path(__file__).parent / "stored"


@pytest.mark.parametrize("name", ["result-format-1.json", "tune-format-1.json"])
def test_results(cpu, name):
    first = json.loads((STORED / name).read_text())["results"][0]
    assert repr(first["latency_ms"]["median"]) in cpu("report", STORED / name, "--csv", "-").stdout


def test_a_suite(cpu, net):
    shutil.copy(STORED / "suite-format-1.json", "suite.json")
    results = cpu.json("bench", "--suite", "suite.json", *BRIEFLY)["results"]
    assert [result["id"] for result in results] == ["net.onnx", "large@batch=1", "large@batch=8"]


def test_calibrated_ranges(convert):
    ranges = json.loads((STORED / "calibration-format-1.json").read_text())["ranges"]
    cache = ("--calib-cache", STORED / "calibration-format-1.json")
    graph = convert(STORED / "net.onnx", "fp32+int8", *cache)
    np.testing.assert_allclose(graph.scale("c"), ranges["x"] / 127, rtol=1e-6)
