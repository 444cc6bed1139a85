"""Signals, forks and Python's exit: each process cleans up what it made, and only that."""

import contextlib
import os
import signal
import sys
import time
from pathlib import Path

import numpy as np
import onnx
import pytest
from conftest import Program
from support import children_of, save_model, wait_for

SIGNALS = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]


@pytest.fixture
def script(python, tmp_path):
    """Runs Python code that has trtdyno."""
    program = Program([sys.executable, "-c"], tmp_path)
    program.env = python.env | {"TMPDIR": str(tmp_path / "tmp")}
    return program


@pytest.fixture(autouse=True)
def temporary_folder(tmp_path):
    (tmp_path / "tmp").mkdir()


@pytest.fixture
def large():
    """A model with external weights."""
    text = "(float[1,256] x) => (float[1,256] y) { y = MatMul(x, w) }"
    model = onnx.load(save_model("large.onnx", text, {"w": np.eye(256, dtype="f")}))
    onnx.save(model, "large.onnx", save_as_external_data=True, location="large.weights")
    return "large.onnx"


def leftovers():
    return list(Path("tmp").iterdir())


def with_default_signals():
    for number in SIGNALS:
        signal.signal(number, signal.SIG_DFL)


def start_isolated(cpu, model, duration="100s", signals=with_default_signals):
    """Returns the command and its worker, once both have their temporary folders."""
    arguments = ("bench", model, "--isolate", "--duration", duration)
    process = cpu.start(*arguments, env={"TMPDIR": "tmp"}, preexec_fn=signals)
    (worker,) = wait_for(lambda: children_of(process.pid))
    wait_for(lambda: "onnxruntime" in Path(f"/proc/{worker}/maps").read_text())
    assert leftovers()
    return process, worker


def test_a_hangup_stops_the_work_and_leaves_no_file(cpu, net):
    process, _ = start_isolated(cpu, net)
    process.send_signal(signal.SIGHUP)
    process.communicate(timeout=60)
    assert (process.returncode, leftovers()) == (130, [])


@pytest.mark.parametrize("sent", SIGNALS)
def test_a_second_signal_ends_the_process_and_leaves_no_file(cpu, net, sent):
    process, worker = start_isolated(cpu, net)
    # The first signal now waits for the worker, which wakes when its parent has gone.
    os.kill(worker, signal.SIGSTOP)
    while process.poll() is None:
        process.send_signal(sent)
        time.sleep(0.05)
    process.communicate()
    wait_for(lambda: not leftovers(), 10)


def test_a_killed_worker_leaves_no_file(cpu, net):
    process, worker = start_isolated(cpu, net)
    os.kill(worker, signal.SIGKILL)
    process.communicate(timeout=60)
    assert (process.returncode, leftovers()) == (3, [])


def test_under_nohup_a_hangup_stays_ignored(cpu, net):
    process, _ = start_isolated(
        cpu, net, "1s", lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN)
    )
    process.send_signal(signal.SIGHUP)
    process.communicate(timeout=60)
    assert process.returncode == 0


@pytest.mark.parametrize("sent", [signal.SIGTERM, signal.SIGHUP])
def test_python_ends_by_the_signal_and_leaves_no_file(script, large, sent):
    code = f"""
import os, numpy, trtdyno
half, _ = trtdyno.convert("{large}", "fp16")
def batches():
    yield numpy.ones((1, 256), "f")
    assert os.listdir("tmp")
    os.kill(os.getpid(), {int(sent)})
trtdyno.convert("{large}", "int8", calib=batches())
"""
    process = script.start(code, preexec_fn=with_default_signals)
    errors = process.communicate(timeout=60)[1]
    assert (process.returncode, leftovers()) == (-sent, []), errors


def run_briefly(script, code):
    # Python 3.12 warns of any fork in a process that has threads.
    quietly = "import logging, warnings; logging.disable(); warnings.simplefilter('ignore')"
    process = script.start(quietly + code, start_new_session=True)
    try:
        errors = process.communicate(timeout=30)[1]
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    assert (process.returncode, errors) == (0, "")
    assert leftovers() == []


def test_each_forked_child_gets_its_own_results(script, net):
    code = f"""
import os, sys, trtdyno
benchmarker = trtdyno.Benchmarker(isolate=True, warmup=1, iterations=12)
def run(batch):
    for _ in range(10):
        result = benchmarker.bench("{net}", batch=batch)
        assert (result.error, result.batch) == (None, batch)
run(1)
for batch in (2, 3):
    if os.fork() == 0:
        run(batch)
        sys.exit()
run(4)
assert [os.wait()[1], os.wait()[1]] == [0, 0]
run(5)
"""
    run_briefly(script, code)


def test_a_forked_child_with_an_inferencer_ends(script, net):
    code = f"""
import os, sys, numpy, trtdyno
inferencer = trtdyno.Inferencer("{net}", threads=4)
x = numpy.ones((64, 3, 16, 16), "f")
y = inferencer.run(x)["y"]
if os.fork() == 0:
    sys.exit(not numpy.allclose(inferencer.run(x)["y"], y))
assert os.wait()[1] == 0
assert numpy.allclose(inferencer.run(x)["y"], y)
"""
    run_briefly(script, code)


def test_a_childs_exit_leaves_its_parents_files(script, large):
    code = f"""
import os, sys, trtdyno
half, _ = trtdyno.convert("{large}", "fp16")
benchmarker = trtdyno.Benchmarker(isolate=True, warmup=1, iterations=2)
benchmarker.bench(half)
folders = os.listdir("tmp")
if os.fork() == 0:
    sys.exit()
os.wait()
assert folders and os.listdir("tmp") == folders
half.save("half.onnx")
assert trtdyno.check("half.onnx", against="{large}").check.passed
"""
    run_briefly(script, code)


@pytest.mark.parametrize(
    "call",
    [
        "trtdyno.bench(model, duration='100s')",
        "trtdyno.bench(model, warmup=1, iterations=2)",
        "benchmarker.bench(model, warmup=1, iterations=2)",
        "inferencer.run(x)",
    ],
)
def test_python_exits_while_a_daemon_thread_is_at_work(script, net, call):
    code = f"""
import threading, time, numpy, trtdyno
model, x = "{net}", numpy.ones((64, 3, 16, 16), "f")
benchmarker, inferencer = trtdyno.Benchmarker(isolate=True), trtdyno.Inferencer(model)
def work():
    while True:
        {call}
class SlowToGo:
    def __del__(self, sleep=time.sleep):
        sleep(0.2)
time.last = SlowToGo()
threading.Thread(target=work, daemon=True).start()
time.sleep(0.3)
"""
    run_briefly(script, code)


def test_python_replaces_no_input_either(script, large):
    code = f"""
import pathlib, numpy, trtdyno
def refused(call):
    try:
        call()
    except trtdyno.InputError as error:
        return "would replace" in str(error)
pathlib.Path("x.json").write_text("mine")
benchmarker = trtdyno.Benchmarker(warmup=1, iterations=2)
for log in ("{large}", "large.weights", "x.json"):
    assert refused(lambda: benchmarker.bench("{large}", log=log, input="x.json")), log
assert refused(lambda: trtdyno.convert("{large}", "fp16")[0].save("large.weights"))
assert refused(lambda: trtdyno.tune("{large}", ".", data="journal.json", max_error="1%"))
for _ in range(2):
    assert benchmarker.bench("{large}", log="trial.log").status == "ok"
"""
    before = [Path(name).read_bytes() for name in (large, "large.weights")]
    run_briefly(script, code)
    assert [Path(name).read_bytes() for name in (large, "large.weights")] == before
