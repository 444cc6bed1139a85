import json
import resource
from pathlib import Path

import pytest
from support import BRIEFLY, save_model


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"hello", "neither an ONNX model nor a TensorRT engine"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (b"PK\x03\x04rest", "PyTorch checkpoint"),
        (b"vtrt" + bytes(12) + (9999).to_bytes(8, "little") + bytes(40), "truncated engine"),
    ],
)
@pytest.mark.parametrize("command", ["bench", "inspect", "run"])
def test_a_wrong_file_is_named_for_what_it_is(cpu, command, content, cause):
    Path("model").write_bytes(content)
    assert cause in cpu.error(command, "model")


def test_a_missing_or_truncated_file_or_a_folder(cpu, net):
    assert "No such file" in cpu.error("bench", "absent.onnx")
    assert "is a folder" in cpu.error("bench", ".")
    net.write_bytes(net.read_bytes()[:900])
    assert "truncated" in cpu.error("bench", net)


def test_an_unknown_operator(cpu):
    model = save_model("odd.onnx", "(float[2] x) => (float[2] y) { y = test.Mystery(x) }")
    assert "test.Mystery" in cpu.error("bench", model)


@pytest.mark.parametrize(
    "option",
    [
        "--iterations 0",
        "--iterations -3",
        "--iterations 1.5",
        "--iterations=",
        "--iterations 5 --iterations 6",
        "--warmup soon",
        "--duration 3",
        "--target-error 0%",
        "--batch 0",
        "--threads 0",
        "--shape x:1x4x16x16",
        "--shape z:1",
        "--backend tensorflow",
        "--precision fp12",
        "--itrations 5",
    ],
)
def test_a_bad_option_is_named(cpu, net, option):
    assert option.split()[0].rstrip("=") in cpu.error("bench", net, *option.split())


@pytest.mark.parametrize(
    "option",
    [
        "--copies",
        "--cuda-graph",
        "--device 0",
        "--precision bf16",
        "--opt-level 5",
        "--no-tf32",
        "--plugin p.so",
        "--dla-core 0",
        "--timing-cache t",
        "--driver native",
    ],
)
def test_an_option_that_cannot_be_honoured_is_never_ignored(cpu, net, option):
    error = cpu.error("bench", net, *option.split())
    assert option.split()[0] in error
    assert "backend" in error


def test_too_little_memory(cpu, net):
    assert "out of memory" in cpu.error("bench", net, "--batch", 2_000_000_000, status=3)

    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))

    process = cpu.start(
        "bench", net, "--batch", 120_000, "--threads", 1, *BRIEFLY, preexec_fn=limit
    )
    assert "out of memory" in process.communicate()[1]
    assert process.returncode == 3


def test_a_failure_is_json_too_but_replaces_no_result(cpu, net):
    result = cpu.result("bench", "absent.onnx", status=2)
    assert (result["status"], "latency_ms" in result) == ("failed", False)

    cpu("bench", net, *BRIEFLY, "--json", "kept.json")
    cpu.error("bench", "absent.onnx", "--json", "kept.json")
    assert json.loads(Path("kept.json").read_text())["results"][0]["status"] == "ok"


def test_a_bad_output_fails_before_the_work(cpu, net):
    before = net.read_bytes()
    assert "folder does not exist" in cpu.error(
        "bench", net, "--duration", "1h", "--json", "no/r.json"
    )
    assert "would replace" in cpu.error("bench", net, "--duration", "1h", "--json", net)
    assert net.read_bytes() == before


def test_a_full_disk_still_prints_the_result(cpu, net):
    done = cpu("bench", net, *BRIEFLY, "--json", "/dev/full", status=2)
    assert "ms median" in done.stdout
    assert "No space left" in done.stderr


def test_a_name_stays_text(cpu, net):
    name = 'a "b"\x1b[2J é.onnx'
    net.rename(name)
    assert cpu.result("bench", name, *BRIEFLY)["name"] == name
    assert "\x1b" not in cpu("bench", name, *BRIEFLY).stdout
