"""The engine cache and `build -o`, among copies, kills, wrong clocks and other writers."""

import fcntl
import os
import shutil
import sys
import time
from pathlib import Path

from conftest import Program
from support import CONV_NET, conv_weights, save_model

ENGINES = Path("cache/trtdyno/engines")


def build(rtx, *arguments, env=None):
    """How the cache took part, and the entries that are new."""
    before = set(ENGINES.glob("*.engine"))
    result = rtx.result("build", *arguments, "-o", "out.engine", env=env)
    return result["engine_cache"], *(set(ENGINES.glob("*.engine")) - before)


def test_an_entry_that_was_copied_over_another_is_a_miss(rtx, net):
    other = save_model("other.onnx", CONV_NET, {k: -v for k, v in conv_weights().items()})
    (_, own), (_, of_other_model) = build(rtx, net), build(rtx, other)
    _, of_other_options = build(rtx, net, "--batch", 2)
    for wrong in (of_other_model, of_other_options):
        shutil.copy(wrong, own)
        assert build(rtx, net) == ("miss",)
    assert build(rtx, net) == ("hit",)


def test_entries_dated_in_the_future_go_before_a_new_one(rtx, net):
    _, old = build(rtx, net)
    os.utime(old, (time.time() + 1e6,) * 2)
    room_for_one = {"TRTDYNO_CACHE_LIMIT": f"{old.stat().st_size * 3 // 2}B"}
    build(rtx, net, "--batch", 2, env=room_for_one)
    assert build(rtx, net, "--batch", 2) == ("hit",)
    assert not old.exists()


def test_what_a_killed_writer_left_is_counted_and_pruned(native):
    ENGINES.mkdir(parents=True)
    left, live = (ENGINES / f".{tag * 16}.trtdyno-tmp" for tag in "ab")
    left.write_bytes(bytes(3000))
    live.write_bytes(bytes(500))
    assert native.json("cache", "list")["cache"]["unfinished_bytes"] == 3500
    with live.open() as writer:
        fcntl.flock(writer, fcntl.LOCK_EX)
        assert native.json("cache", "prune")["cache"]["unfinished_bytes"] == 500
    assert list(ENGINES.iterdir()) == [live]


def test_engines_saved_to_one_name_at_once_keep_their_own_manifests(rtx, net, tmp_path):
    code = f"""
import json, pathlib, threading, trtdyno
engines = {{batch: trtdyno.build("{net}", batch=batch) for batch in (1, 2, 3, 4)}}
for _ in range(100):
    threads = [threading.Thread(target=e.save, args=("m.engine",)) for e in engines.values()]
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]
    profile = json.loads(pathlib.Path("m.engine.json").read_text())["options"]["profile"]
    assert pathlib.Path("m.engine").read_bytes() == bytes(engines[int(profile[2])])
"""
    script = Program([sys.executable, "-c"], tmp_path)
    script.env = rtx.env
    script(code)
    assert not list(Path().glob(".*"))
