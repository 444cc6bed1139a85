"""Hostile files, under a cap on memory and time, and a machine that lets a command down."""

import json
import os
import resource
import struct
import subprocess
import zipfile
import zlib
from pathlib import Path

import numpy as np
import onnx
import pytest
from support import BRIEFLY, save_model


def refusal(cpu, *arguments):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (3 << 30,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    with cpu.start(*arguments, preexec_fn=cap) as process:
        errors = process.communicate()[1]
    assert process.returncode in (2, 3), errors
    return errors


def test_json_that_is_too_deep_or_too_wide(cpu, net):
    Path("deep.json").write_text("[" * 1_000_000 + "]" * 1_000_000)
    Path("wide.json").write_text(json.dumps(dict.fromkeys(range(500_000), 0)))
    assert "65536 keys" in refusal(cpu, "report", "wide.json")
    for option in ("--suite", "--baseline", "--input"):
        assert "100 deep" in refusal(cpu, "bench", net, option, "deep.json")


def test_text_that_never_ends(cpu):
    assert "1.00 GiB" in refusal(cpu, "power", "/dev/zero")


def test_a_model_with_too_many_nodes_or_too_deep(cpu):
    def field(number, content):
        size, length = len(content), b""
        while size > 127:
            size, length = size >> 7, length + bytes([size & 127 | 128])
        return bytes([number << 3 | 2]) + length + bytes([size]) + content

    head = b"\x08\x08" + field(8, b"\x10\x0d")
    Path("many.onnx").write_bytes(head + field(7, field(1, b"") * 50_000_000))
    assert "1000000 nodes" in refusal(cpu, "inspect", "many.onnx")
    graph = b""
    for _ in range(2000):
        graph = field(1, field(5, field(6, graph)))
    Path("deep.onnx").write_bytes(head + field(7, graph))
    assert "30 levels of subgraphs" in refusal(cpu, "inspect", "deep.onnx")


def test_tensors_and_images_that_claim_to_be_huge(cpu, net):
    header = {"descr": "<f4", "fortran_order": False, "shape": (1 << 30, 3, 16, 16)}
    with zipfile.ZipFile("x.npz", "w") as archive, archive.open("x.npy", "w") as member:
        np.lib.format.write_array_header_1_0(member, header)
    assert "x.npz" in refusal(cpu, "run", net, "--input", "x.npz")

    def chunk(content):
        return (
            struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))
        )

    Path("set/0").mkdir(parents=True)
    size = struct.pack(">IIBBBBB", 900_000, 900_000, 8, 2, 0, 0, 0)
    Path("set/0/a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR" + size) + chunk(b"IDAT"))
    assert "past the limit" in refusal(cpu, "check", net, "--data", "set", "--preprocess=stretch")


@pytest.mark.parametrize("location", ["../secret", "link", "out/../secret", "ABSOLUTE"])
def test_weights_cannot_come_from_outside_the_models_folder(cpu, location):
    Path("models").mkdir()
    Path("elsewhere").mkdir()
    for secret in ("secret", "models/secret"):
        Path(secret).write_bytes(bytes(16))
    Path("models/link").symlink_to("../secret")
    Path("models/out").symlink_to("../elsewhere")
    model = onnx.load(save_model("m.onnx", "(float[4] x) => (float[4] y) { y = Add(x, w) }"))
    weights = model.graph.initializer.add(name="w", dims=[4], data_type=1, data_location=1)
    where = location.replace("ABSOLUTE", str(Path("secret").absolute()))
    weights.external_data.add(key="location", value=where)
    Path("models/m.onnx").write_bytes(model.SerializeToString())
    assert "outside its folder" in cpu.error("run", "models/m.onnx")


def test_hugging_faces_links_are_followed(cpu, net):
    for folder in ("blobs", "snapshots/main/onnx"):
        Path(folder).mkdir(parents=True)
    onnx.save(onnx.load(net), "blobs/a", save_as_external_data=True, location="w", size_threshold=0)
    Path("blobs/w").rename("blobs/b")
    Path("snapshots/main/onnx/model.onnx").symlink_to("../../../blobs/a")
    Path("snapshots/main/onnx/w").symlink_to("../../../blobs/b")
    assert cpu.result("bench", "snapshots/main/onnx/model.onnx", *BRIEFLY)["status"] == "ok"


def test_a_closed_pipe_loses_no_file(cpu, net):
    reading, writing = os.pipe()
    os.close(reading)
    with cpu.start("bench", net, *BRIEFLY, "--json", "r.json", stdout=writing) as process:
        assert "cannot write to standard output" in process.communicate()[1]
    os.close(writing)
    assert json.loads(Path("r.json").read_text())["results"][0]["status"] == "ok"


def test_a_full_disk_keeps_the_earlier_file(cpu, net):
    Path("r.html").write_text("earlier")

    def cap():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    command = ("bench", net, *BRIEFLY, "--html", "r.html")
    with cpu.start(*command, preexec_fn=cap, stdout=subprocess.PIPE) as process:
        output, errors = process.communicate()
    assert ("median" in output, "cannot write" in errors) == (True, True)
    assert [path.read_text() for path in Path().glob("r.html*")] == ["earlier"]


def test_a_cache_that_cannot_be_written_costs_no_engine(rtx, net):
    Path("file").write_text("")
    done = rtx("build", net, "-o", "m.engine", env={"XDG_CACHE_HOME": str(Path("file").absolute())})
    assert "cache" in done.stderr
    assert Path("m.engine").stat().st_size > 0
