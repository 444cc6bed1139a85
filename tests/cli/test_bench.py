import json
import os
import pty
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from support import BRIEFLY, BUILD, save_model, shared_data


def test_the_json_has_the_documented_keys_and_agrees_with_its_samples(cpu, net):
    document = cpu.json("bench", net, "--batch", 4, "--threads", 1, "--iterations", 200)
    assert (document["format"], document["command"]) == (1, "bench")
    (result,) = document["results"]
    assert result["status"] == "ok"
    assert result["backend"]["name"] == "ort-cpu"
    assert result["backend"]["threads"] == 1
    assert result["inputs"] == [{"name": "x", "dtype": "float32", "shape": [4, 3, 16, 16]}]
    assert (
        result["mode"].items() >= {"load": "serial", "copies": False, "cuda_graph": False}.items()
    )
    assert "energy" not in result

    latency = result["latency_ms"]
    samples = np.array(latency["samples"])
    assert latency["count"] == len(samples) == 200
    stated = [latency[key] for key in ("min", "median", "p90", "p95", "p99", "max")]
    assert stated == pytest.approx(np.percentile(samples, [0, 50, 90, 95, 99, 100]))
    assert (latency["mean"], latency["stddev"]) == pytest.approx(
        (samples.mean(), samples.std(ddof=1))
    )
    assert latency["median_interval"][0] <= latency["median"] <= latency["median_interval"][1]
    assert result["throughput"]["samples_per_s"] == pytest.approx(
        4 * result["throughput"]["inferences_per_s"]
    )


def test_text_goes_to_standard_output_and_notes_to_standard_error(cpu, net):
    done = cpu("bench", net, "--iterations", 100, "--json", "result.json")
    for part in ("net.onnx on ort-cpu", "ms median, 95% interval", "inferences/s", "p99", "###"):
        assert part in done.stdout
    assert 'note: dimension "batch" is free: using 1' in done.stderr
    assert json.loads(Path("result.json").read_text())["results"][0]["latency_ms"]["count"] == 100


def test_an_unreachable_target_stops_at_the_cap_and_says_so(cpu, net):
    document = cpu.json("bench", net, "--target-error", "0.000001%", "--max-time", "200ms")
    assert not document["results"][0]["latency_ms"]["converged"]
    assert any("the median is known to" in warning for warning in document["warnings"])


def test_real_models_old_and_new(cpu):
    for name, dtype in (
        ("SqueezeNet_fp16.onnx", "float16"),
        ("squeezenet1_1_fp32.onnx", "float32"),
    ):
        (only,) = cpu.result("bench", shared_data("models") / name, *BRIEFLY)["inputs"]
        assert (only["dtype"], only["shape"]) == (dtype, [1, 3, 224, 224])


def test_generated_indices_stay_inside_their_table(cpu):
    graph = "(int64[batch,sequence] ids) => (float[batch,sequence,4] y) { y = Gather(table, ids) }"
    model = save_model("embed.onnx", graph, {"table": np.ones((5, 4), "f")})
    cpu("run", model, "--save-inputs", "ids.npy")
    ids = np.load("ids.npy")
    assert ids.shape == (1, 128)
    assert set(ids.flat) == set(range(5))


def test_the_suggested_command_works(cpu):
    model = save_model(
        "it's an image.onnx",
        "(float[n,3,height,width] x) => (float[n,3,height,width] y) { y = Relu(x) }",
    )
    error = cpu.error("bench", model, *BRIEFLY)
    assert "x: float32 [n]x3x[height]x[width]" in error
    env = cpu.env | {"PATH": f"{BUILD / 'bin'}:{os.environ['PATH']}"}
    done = subprocess.run(
        error.splitlines()[-1], shell=True, env=env, capture_output=True, text=True, check=True
    )
    assert "1x3x224x224" in done.stdout


def test_ctrl_c_keeps_what_was_measured(cpu, net):
    terminal, device = pty.openpty()
    process = cpu.start(
        "bench",
        net,
        "--duration",
        "1h",
        "--json",
        "result.json",
        stderr=device,
        env={"TERM": "xterm"},
    )
    shown = b""
    while shown.count(b"\rmeasuring") < 2:
        shown += os.read(terminal, 4096)
    process.send_signal(signal.SIGINT)
    assert "interrupted" in process.communicate(timeout=60)[0]
    assert process.returncode == 130
    (result,) = json.loads(Path("result.json").read_text())["results"]
    assert result["status"] == "interrupted"
    assert result["latency_ms"]["count"] > 0


def test_layers_are_profiled(cpu, net):
    layers = cpu.result("bench", net, *BRIEFLY, "--profile-layers")["layers"]
    assert ["y_node"] in [layer["onnx_nodes"] for layer in layers]
    assert sum(layer["share"] for layer in layers) == pytest.approx(1)


def test_inspect_shows_a_models_structure(cpu, net):
    inspection = cpu.json("inspect", net)["inspection"]
    assert inspection["opsets"] == {"ai.onnx": 13}
    assert inspection["operators"]["Conv"] == 1
    assert inspection["weights"]["elements"] == 16 * 27 + 160
    assert "x  float32 [batch]x3x16x16" in cpu("inspect", net).stdout


def test_the_librarys_example_runs(cpu, net):
    done = subprocess.run(
        [BUILD / "bin" / "example_library", net],
        env=cpu.env,
        capture_output=True,
        text=True,
        check=True,
    )
    assert "y has 10 elements" in done.stdout
