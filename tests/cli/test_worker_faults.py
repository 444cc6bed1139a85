"""Workers that share a folder, fail, hang or have company on their streams."""

import json
import os
import shlex
import signal
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import BRIEFLY, BUILD, children_of, wait_for

WORKER = shlex.join([str(BUILD / "bin" / "trtdyno"), "worker"])

# Relays a worker's output, with a line of its own inside the first message that has parts.
INTERRUPTING_RELAY = """
import subprocess, sys
worker = subprocess.Popen(sys.argv[1:], stdout=subprocess.PIPE).stdout
while header := worker.readline():
    text, parts = (worker.read(int(size)) for size in header.split()[1:])
    line = b"cron: done\\n" if parts else b""
    sys.stdout.buffer.write(header + text + parts[:100] + line + parts[100:])
    sys.stdout.buffer.flush()
"""


def in_shell(line):
    return shlex.join(["sh", "-c", line])


def save_images(folder, count):
    Path(folder).mkdir()
    random = np.random.default_rng(0)
    for index in range(count):
        pixels = random.integers(0, 10 * index + 10, (24, 24, 3), dtype="u1")
        Image.fromarray(pixels).save(f"{folder}/{index:02}.png")


def is_running(process):
    try:
        return ") Z" not in Path(f"/proc/{process}/stat").read_text()
    except OSError:
        return False


def test_a_worker_removes_only_its_own_files(cpu, net):
    Path("shared/store/photos").mkdir(parents=True)
    Path("shared/store/photos/cat.txt").write_text("mine")
    worker = ("--worker", f"{WORKER} --folder shared")
    first = cpu.start("bench", net, "--duration", "100s", *worker)
    (sent,) = wait_for(lambda: list(Path("shared").rglob("net.onnx")))
    Path("other.onnx").write_bytes(net.read_bytes())
    cpu("bench", "other.onnx", *BRIEFLY, *worker)
    kept = sent.exists()
    first.send_signal(signal.SIGINT)
    first.communicate(timeout=60)
    assert kept
    assert [path.name for path in Path("shared").rglob("*")] == ["store", "photos", "cat.txt"]


def test_a_line_inside_a_transfer_is_noticed(rtx, net):
    worker = shlex.join([sys.executable, "-c", INTERRUPTING_RELAY, *rtx.command, "worker"])
    assert "damaged" in rtx.error("build", net, "-o", "m.engine", "--worker", worker, status=3)
    assert not Path("m.engine").exists()


@pytest.mark.parametrize(
    "banner", ["Your home is /home/trtdyno-worker/", "This is trtdyno-worker/1 of the lab"]
)
def test_a_banner_is_no_greeting(cpu, net, banner):
    worker = in_shell(f"echo {banner}; exec {WORKER}")
    assert cpu.result("bench", net, *BRIEFLY, "--worker", worker)["status"] == "ok"


@pytest.mark.parametrize(
    "broken",
    [
        f"env TRTDYNO_BACKEND=tensorrt-rtx CUDA_VISIBLE_DEVICES= {WORKER}",
        in_shell(f"head -c 20 | {WORKER}; exit 1"),
    ],
    ids=["no GPU", "crash"],
)
def test_a_failing_worker_is_retired_and_loses_no_point(native, net, broken):
    sound = f"env TRTDYNO_BACKEND=ort-cpu {WORKER}"
    sweep = ("bench", net, "--batch", "1,2,3,4,5,6,7,8", "--warmup", 1, "--duration", "50ms")
    done = native(*sweep, "--json", "-", "--worker", broken, "--worker", sound)
    results = json.loads(done.stdout)["results"]
    assert [result["batch"] for result in results] == [*range(1, 9)]
    codes = [diagnostic["code"] for result in results for diagnostic in result["diagnostics"]]
    assert codes.count("worker-retired") == 1


def test_a_point_that_fails_everywhere_retires_no_worker(cpu, net):
    models = (net, net, *[f"{net}@copies"] * 4, net, net)
    done = cpu("bench", *models, *BRIEFLY, "--json", "-", *["--worker", WORKER] * 2, status=2)
    statuses = [result["status"] for result in json.loads(done.stdout)["results"]]
    assert statuses == ["ok"] * 2 + ["failed"] * 4 + ["ok"] * 2
    assert "going on without" not in done.stderr


def test_a_crash_is_noticed_though_a_child_holds_the_pipe(cpu, net):
    worker = in_shell(f"sleep 100 & echo $! > sleeper; exec {WORKER}")
    process = cpu.start("bench", net, "--duration", "100s", "--timeout", "20s", "--worker", worker)
    started = wait_for(lambda: children_of(process.pid))[0]
    wait_for(lambda: "onnxruntime" in Path(f"/proc/{started}/maps").read_text())
    os.kill(started, signal.SIGKILL)
    assert "killed by signal 9" in process.communicate(timeout=60)[1]
    wait_for(lambda: not is_running(int(Path("sleeper").read_text())))


def test_the_timeout_bounds_the_start(cpu, net):
    worker = in_shell("echo start >> starts; sleep 20")
    error = cpu.error("bench", net, "--worker", worker, "--timeout", "500ms", status=3)
    assert "timed out after 0.5 s" in error
    assert Path("starts").read_text() == "start\n"


@pytest.mark.parametrize(("samples", "sent_images"), [(4, 4), (6, 6)])
def test_only_the_samples_that_are_read_travel(cpu, net, samples, sent_images):
    save_images("images", 22)
    Path("images/archive.tar").write_bytes(b"the archive" * 1000)
    options = ("bench", net, "--precision", "int8", "--calib", "images", "--calib-samples", samples)
    options += ("--preprocess", "stretch", *BRIEFLY)
    there = cpu.result(*options, "--worker", in_shell(f"tee sent | {WORKER}"))
    sent = Path("sent").read_bytes()
    assert (sent.count(b"\x89PNG"), sent.count(b"the archive")) == (sent_images, 0)
    here = cpu.result(*options)
    assert (there["precision"], there["recipe"]) == (here["precision"], here["recipe"])


@pytest.mark.parametrize("way", [("net.onnx", "--isolate"), ("net.onnx", "--worker", WORKER)])
@pytest.mark.usefixtures("net")
def test_a_preset_is_no_file_of_its_name(cpu, way):
    save_images("images", 2)
    Path("caffe").write_text("notes")
    options = ("--precision", "int8", "--calib", "images", "--preprocess", "caffe", *BRIEFLY)
    assert cpu.result("bench", *way, *options)["status"] == "ok"


def test_nor_is_it_in_a_suite(cpu, net):
    save_images("images", 2)
    Path("caffe").write_text("notes")
    model = {"model": str(net), "precision": "int8", "calib": "images", "preprocess": "caffe"}
    Path("suite.json").write_text(json.dumps({"models": [model]}))
    assert cpu.result("bench", "--suite", "./suite.json", *BRIEFLY)["status"] == "ok"


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_to_a_worker_leaves_no_file(cpu, net, sent):
    Path("tmp").mkdir()
    process = cpu.start(
        "bench",
        net,
        "--duration",
        "100s",
        "--worker",
        WORKER,
        env={"TMPDIR": "tmp"},
        preexec_fn=lambda: signal.signal(sent, signal.SIG_DFL),
    )
    wait_for(lambda: list(Path("tmp").rglob("net.onnx")))
    os.kill(children_of(process.pid)[0], sent)
    assert f"killed by signal {int(sent)}" in process.communicate(timeout=60)[1]
    assert list(Path("tmp").iterdir()) == []
