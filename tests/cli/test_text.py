"""Names that are not UTF-8, text in other encodings, and text that is too large."""

import json
import os
import resource
import shutil
import struct
from pathlib import Path

import pytest
from support import BRIEFLY

ACUTE, GRAVE = (os.fsdecode(name) for name in (b"caf\xe9.onnx", b"caf\xe8.onnx"))


@pytest.fixture
def odd_names(net):
    for name in (ACUTE, GRAVE):
        shutil.copy(net, name)


def test_a_worker_opens_a_file_whose_name_is_not_utf8(cpu, odd_names):
    tensors = os.fsdecode(b"\xff.npz")
    cpu("run", ACUTE, "--save-inputs", tensors)
    result = cpu.result("bench", ACUTE, "--input", tensors, *BRIEFLY, "--isolate")
    assert (result["status"], result["model"]["path"][-12:]) == ("ok", r"caf\xe9.onnx")


def test_the_gate_tells_such_names_apart(cpu, odd_names):
    cpu("bench", ACUTE, GRAVE, *BRIEFLY, "--json", "old.json")
    gated = ("--baseline", "old.json", "--margin", "100000%")
    checks = cpu.json("bench", ACUTE, GRAVE, *BRIEFLY, *gated)["gate"]["checks"]
    assert [(check["id"][:7], check["verdict"]) for check in checks] == [
        (r"caf\xe9", "ok"),
        (r"caf\xe8", "ok"),
    ]


@pytest.mark.parametrize("kind", ["csv", "html", "markdown"])
def test_documents_about_them_are_utf8(cpu, odd_names, kind):
    cpu("bench", ACUTE, GRAVE, *BRIEFLY, f"--{kind}", "out")
    assert "xe9.onnx" in Path("out").read_text(encoding="utf-8")


def test_an_unknown_encoding_is_refused_with_its_line(cpu, net):
    suite = json.dumps({"format": 1, "models": [{"model": str(net), "name": "é"}]}, indent=0)
    Path("suite.json").write_bytes(suite.replace(r"\u00e9", "é").encode("latin-1"))
    assert 'line 6 of "suite.json" is not UTF-8' in cpu.error("bench", "--suite", "suite.json")
    Path("suite.json").write_bytes(suite.encode("utf-16-le"))
    assert "UTF-16 with no byte-order mark" in cpu.error("bench", "--suite", "suite.json")


def test_the_letters_of_a_text_are_not_rewritten(cpu, net):
    suite = {"format": 1, "models": [{"model": str(net), "name": "a\u00a0b\ufeffc"}]}
    Path("suite.json").write_text(json.dumps(suite, ensure_ascii=False), encoding="utf-16")
    assert cpu.result("bench", "--suite", "suite.json", *BRIEFLY)["name"] == "a\u00a0b\ufeffc"


@pytest.mark.parametrize("wrong", ["many", 1.5, []])
def test_a_value_of_the_wrong_type_is_named_by_its_key(cpu, net, wrong):
    document = cpu.json("bench", net, *BRIEFLY)
    document["results"][0]["latency_ms"]["count"] = wrong
    Path("old.json").write_text(json.dumps(document))
    assert "/results/0/latency_ms/count" in cpu.error("bench", net, "--baseline", "old.json")


def test_text_past_the_limit_is_refused_unread(cpu):
    with Path("log").open("wb") as log:
        log.truncate((1 << 30) + 1)

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30,) * 2)

    with cpu.start("power", "log", preexec_fn=cap) as process:
        assert "past the limit of 1.00 GiB" in process.communicate()[1]


def test_a_huge_npy_header_is_past_a_limit_and_no_damage(cpu, net):
    header = b"{'descr': '<f4', 'fortran_order': False, 'shape': (), }".ljust(2 << 20)
    Path("x.npy").write_bytes(b"\x93NUMPY\2\0" + struct.pack("<I", len(header)) + header + bytes(4))
    error = cpu.error("run", net, "--input", "x.npy")
    assert ("limit of 1.00 MiB" in error, "damaged" in error) == (True, False)
