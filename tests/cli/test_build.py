"""Real engines, built by TensorRT-RTX through its Python bindings. They need no GPU."""

import json
import signal
from pathlib import Path

import numpy as np
import onnx
import pytest
from support import save_model

PYTHON = ("--driver", "python")


def test_an_engine_and_its_manifest(rtx, net):
    result = rtx.result(
        "build",
        net,
        "-o",
        "net.engine",
        *PYTHON,
        "--profile",
        "x:1x3x16x16..8x3x16x16",
        "--log",
        "log",
    )
    manifest = json.loads(Path("net.engine.json").read_text())
    assert (result["backend"]["driver"], result["engine_cache"]) == ("python", "miss")
    assert manifest["format"] == 1
    assert manifest["source"]["hash"] == result["model"]["hash"]
    assert manifest["options"] == {"profile": "x:1x3x16x16..8x3x16x16..8x3x16x16"}
    assert manifest["plan"]["bytes"] == Path("net.engine").stat().st_size
    assert "c_node" in Path("log").read_text()
    assert rtx.json("inspect", "net.engine")["inspection"]["manifest"] == manifest


def test_the_cache_is_hit_listed_and_pruned(rtx, net):
    def build(*options):
        return rtx.result("build", net, "-o", "net.engine", *PYTHON, *options)["engine_cache"]

    assert [build(), build(), build("--batch", 2), build("--no-cache")] == [
        "miss",
        "hit",
        "miss",
        "bypassed",
    ]
    entries = rtx.json("cache", "list")["cache"]["entries"]
    assert [entry["manifest"]["options"]["profile"] for entry in entries] == [
        "x:2x3x16x16",
        "x:1x3x16x16",
    ]
    assert rtx.json("cache", "prune", "--limit", f"{entries[0]['bytes']}B")["cache"]["removed"] == 1
    assert [build("--batch", 2), build()] == ["hit", "miss"]


def test_concurrent_builds_share_the_cache(rtx, net):
    builds = [rtx.start("build", net, "-o", f"{index}.engine") for index in range(4)]
    for build in builds:
        errors = build.communicate()[1]
        assert build.returncode == 0, errors
    assert len(rtx.json("cache", "list")["cache"]["entries"]) == 1
    assert rtx.result("build", net, "-o", "last.engine")["engine_cache"] == "hit"


def test_an_ultralytics_prefix(rtx, net):
    Path("meta.json").write_text('{"task": "detect", "names": {"0": "café"}}', encoding="utf-8")
    rtx("build", net, "-o", "net.engine", "--ultralytics", "meta.json")
    content = Path("net.engine").read_bytes()
    end = 4 + int.from_bytes(content[:4], "little")
    assert json.loads(content[4:end])["names"] == {"0": "café"}
    assert content[end:].startswith(b"vtrt")
    assert rtx.json("inspect", "net.engine")["inspection"]["ultralytics"]["task"] == "detect"


def test_the_network_is_shown_and_exported(rtx, net):
    text = rtx(
        "inspect", net, *PYTHON, "--network", "--mark-output", "r", "--export-network", "view.onnx"
    ).stdout
    assert "output r\n" in text
    assert "CONVOLUTION" in [node.op_type for node in onnx.load("view.onnx").graph.node]


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--profile x:4x3x16x16..2x3x16x16..8x3x16x16", "min <= opt <= max"),
        ("--mark-output poled", '"pooled"'),
        ("--timing-cache t", "--runtime-cache"),
        ("--target-gpu sm12", "sm89"),
        ("--memory-pool attic:1GiB", "workspace"),
        ("--gpu-fallback", "--dla-core"),
        ("--plugin absent.so", "absent.so"),
        ("--dynamic-plugin ./absent.so", "does not exist"),
    ],
)
def test_a_refused_build_leaves_the_old_engine(rtx, net, option, cause):
    Path("net.engine").write_text("old")
    assert cause in rtx.error("build", net, "-o", "net.engine", *PYTHON, *option.split())
    assert Path("net.engine").read_text() == "old"


def test_an_engine_takes_no_build_options_and_no_other_runtime(rtx, net):
    rtx("build", net, "-o", "net.engine")
    assert "already built" in rtx.error("bench", "net.engine", "--opt-level", 1)
    assert "already an engine" in rtx.error("build", "net.engine", "-o", "again.engine")
    assert "--backend tensorrt" in rtx.error("bench", "net.engine", "--backend", "ort-cpu")


@pytest.mark.usefixtures("no_gpu")
def test_running_an_engine_needs_a_gpu(rtx, net):
    rtx("build", net, "-o", "net.engine")
    assert "needs an NVIDIA GPU" in rtx.error("bench", "net.engine", "--backend", "auto", status=3)


def test_ctrl_c_cancels_a_build_and_writes_nothing(rtx):
    layers = " ".join(f"c{i} = Conv(x{i}, w) x{i + 1} = Relu(c{i})" for i in range(400))
    graph = f"(float[1,8,8,8] x0) => (float[1,8,8,8] x400) {{ {layers} }}"
    model = save_model("deep.onnx", graph, {"w": np.ones((8, 8, 1, 1), "f")})
    process = rtx.start("build", model, "-o", "deep.engine", *PYTHON, "--verbose")
    while "c399_node" not in (line := process.stderr.readline()):
        assert line
    process.send_signal(signal.SIGINT)
    assert "cancelled" in process.communicate(timeout=120)[1]
    assert process.returncode == 130
    assert [path.name for path in Path().rglob("*") if path.is_file()] == ["deep.onnx"]
