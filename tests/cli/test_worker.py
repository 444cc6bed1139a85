"""Workers: local ones, ones that crash or hang, and one behind a real sshd."""

import json
import os
import shlex
import shutil
import signal
import socket
import subprocess
import time
from pathlib import Path

import numpy as np
import onnx
import pytest
from support import BRIEFLY, BUILD, children_of, wait_for

PROGRAM = BUILD / "bin" / "trtdyno"
WORKER = shlex.join([str(PROGRAM), "worker"])


def start_with_a_long_first_trial(cpu, net, *options):
    models = (f"{net}@duration=60s", f"{net}@iterations=5")
    process = cpu.start("bench", *models, "--warmup", 1, "--json", "-", "--isolate", *options)
    (worker,) = wait_for(lambda: children_of(process.pid))
    wait_for(lambda: "onnxruntime" in Path(f"/proc/{worker}/maps").read_text())
    return process, worker


@pytest.mark.parametrize(
    ("sent", "cause"),
    [
        (signal.SIGSEGV, "killed by signal 11"),
        (signal.SIGKILL, "memory runs out"),
        (signal.SIGSTOP, "timed out after 4 s"),
    ],
)
def test_a_crash_or_a_hang_costs_one_trial(cpu, net, sent, cause):
    process, worker = start_with_a_long_first_trial(cpu, net, "--timeout", "4s")
    os.kill(worker, sent)
    first, second = json.loads(process.communicate(timeout=60)[0])["results"]
    assert (process.returncode, first["status"]) == (3, "failed")
    assert cause in first["error"]
    assert second["latency_ms"]["count"] == 5
    assert not Path(f"/proc/{worker}").exists()


def test_ctrl_c_reaches_the_worker_and_keeps_its_timings(cpu, net):
    process, _ = start_with_a_long_first_trial(cpu, net)
    time.sleep(0.3)
    process.send_signal(signal.SIGINT)
    (result,) = json.loads(process.communicate(timeout=60)[0])["results"]
    assert (process.returncode, result["status"]) == (130, "interrupted")


def test_a_worker_ends_with_its_client(cpu, net):
    process, worker = start_with_a_long_first_trial(cpu, net)
    process.kill()
    process.communicate()
    stat = Path(f"/proc/{worker}/stat")
    assert wait_for(lambda: not stat.exists() or ") Z" in stat.read_text())


def test_files_travel_and_keep_their_names(cpu, net):
    Path("a b").mkdir()
    onnx.save(onnx.load(net), "a b/m.onnx", save_as_external_data=True, size_threshold=0)
    np.save("x.npy", np.ones((3, 3, 16, 16), "f"))
    noisy = f"sh -c 'echo Welcome; printf banner; cd /; exec {WORKER}'"
    options = ("--input", "x.npy", "--precision", "int8", "--calib", "x.npy", *BRIEFLY)
    there = cpu.result("bench", "a b/m.onnx", *options, "--worker", noisy)
    here = cpu.result("bench", "a b/m.onnx", *options)
    for key in ("model", "recipe", "inputs", "precision", "backend"):
        assert there[key] == here[key]


def test_a_worker_answers_a_request_written_from_the_manual(cpu, net):
    order = {
        "operation": "bench",
        "options": {"backend": {"name": "ort-cpu"}},
        "measure": {"length": {"iterations": 5}},
    }
    request = {"order": order, "models": [str(Path(net).resolve())], "files": {}, "keep": []}
    text = json.dumps({"kind": "request", "request": request, "parts": []}) + "\n"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([PROGRAM, "worker"], text=True, **pipes) as worker:
        print(f"trtdyno-worker/1 {len(text)} 0\n{text}", end="", file=worker.stdin, flush=True)
        messages = (json.loads(line) for line in worker.stdout if line.startswith("{"))
        last = next(message for message in messages if message["kind"] in {"reply", "error"})
    assert last["document"]["results"][0]["latency_ms"]["count"] == 5


def test_a_workers_refusal_is_the_commands(cpu, net):
    assert "needs a GPU" in cpu.error("bench", net, "--copies", "--worker", WORKER)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("no-such-program", "cannot start"),
        ("sh -c 'echo No route >&2; exit 255'", "No route"),
        ("echo trtdyno-worker/2 0 0", 'version "2"'),
        ("echo trtdyno-worker/1 1 0 x", "damaged"),
    ],
)
def test_a_command_that_is_no_worker(cpu, net, command, cause):
    assert cause in cpu.error("bench", net, "--worker", command, status=3)


def test_a_sweep_outlives_one_of_its_workers(cpu, net):
    workers = ("--worker", "sh -c 'exit 255'", "--worker", WORKER)
    results = cpu.json("bench", net, "--batch", "1,2,3", *BRIEFLY, *workers)["results"]
    assert [result["batch"] for result in results] == [1, 2, 3]


def test_shards_share_a_sweep(cpu, net):
    sweep = ("bench", net, "--batch", "1,2,3", *BRIEFLY, "--shard")
    batches = [[r["batch"] for r in cpu.json(*sweep, f"{i}/2")["results"]] for i in (0, 1)]
    assert batches == [[1, 3], [2]]
    assert "0 to 1" in cpu.error(*sweep, "2/2")


def test_an_engine_comes_back_with_its_manifest(rtx, net):
    worker = shlex.join([*rtx.command, "worker"])
    result = rtx.result("build", net, "-o", "m.engine", "--worker", worker)
    manifest = rtx.json("inspect", "m.engine")["inspection"]["manifest"]
    assert manifest["source"] == result["model"]
    assert manifest["source"]["path"] == "net.onnx"


@pytest.fixture
def ssh(tmp_path):
    """A command that logs in to an sshd of this test's own, on loopback."""
    sshd = shutil.which("sshd", path=os.environ["PATH"] + ":/usr/sbin")
    if sshd is None:
        pytest.skip("sshd is not installed")
    for key in ("host", "user"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    Path("sshd.conf").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {tmp_path}/host\nPidFile none\nStrictModes no\n"
        f"AuthorizedKeysFile {tmp_path}/user.pub\nPasswordAuthentication no\n"
    )
    Path("known").write_text(f"[127.0.0.1]:{port} {Path('host.pub').read_text()}")
    server = [sshd, "-D", "-e", "-f", tmp_path / "sshd.conf"]
    with subprocess.Popen(server, stderr=subprocess.PIPE, text=True) as process:
        assert "listening" in process.stderr.readline()
        options = "-F none -i user -o UserKnownHostsFile=known -o BatchMode=yes"
        yield f"ssh {options} -p {port} 127.0.0.1"
        process.terminate()


def test_through_ssh(cpu, net, ssh):
    sweep = ("bench", net, "--batch", "1,4", *BRIEFLY, "--worker", f"{ssh} {WORKER}")
    for result in cpu.json(*sweep)["results"]:
        assert (result["latency_ms"]["count"], result["model"]["path"]) == (12, "net.onnx")
        assert "ssh" in result["notes"][-1]
