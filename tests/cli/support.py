import contextlib
import os
import time
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TRTDYNO_TEST_BUILD", ROOT / "build"))
BRIEFLY = ("--warmup", "1", "--iterations", "12")

CONV_NET = """(float[batch,3,16,16] x) => (float[batch,10] y) {
    c = Conv(x, w1)
    r = Relu(c)
    pooled = GlobalAveragePool(r)
    flat = Flatten(pooled)
    y = MatMul(flat, w2)
}"""


def conv_weights():
    random = np.random.default_rng(0)
    return {
        "w1": random.normal(size=(16, 3, 3, 3)).astype("f"),
        "w2": random.normal(size=(16, 10)).astype("f"),
    }


def save_model(path, graph, weights=None, opset=13):
    """Writes a graph in ONNX's text syntax. Each node is named for its first output."""
    imports = f'"" : {opset}' + "".join(
        f', "{domain}" : 1' for domain in ("test", "com.microsoft") if f"{domain}." in graph
    )
    model = onnx.parser.parse_model(f"<ir_version: 8, opset_import: [{imports}]> graph {graph}")
    for node in model.graph.node:
        node.name = node.output[0] + "_node"
    for name, array in (weights or {}).items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(array, name))
    onnx.save(model, path)
    return Path(path)


def shared_data(name):
    path = Path(os.environ.get("TRTDYNO_TEST_DATA", ROOT.parent / "shared" / "data")) / name
    if not path.exists():
        pytest.skip(f"the real data {name} is absent")
    return path


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.02)
    return value


def resident_kib(process):
    return int(Path(f"/proc/{process}/status").read_text().split("VmRSS:")[1].split()[0])


def children_of(parent):
    """Its trtdyno workers."""
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            fields = (folder / "stat").read_text().rpartition(")")[2].split()
            if int(fields[1]) == parent and b"\0worker\0" in (folder / "cmdline").read_bytes():
                found.append(int(folder.name))
    return found
