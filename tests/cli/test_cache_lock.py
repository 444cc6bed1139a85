import subprocess
from pathlib import Path

import pytest
from polygraphy.util import LockFile
from support import BUILD


def test_polygraphys_lock_excludes_ours():
    with LockFile("timings"):
        merger = subprocess.Popen(
            [BUILD / "bin" / "merge_into_cache", "timings", "ours\n"],
            stderr=subprocess.PIPE,
            text=True,
        )
        assert "waiting for another program" in merger.stderr.readline()
        with pytest.raises(subprocess.TimeoutExpired):
            merger.wait(0.1)
        Path("timings").write_text("theirs\n")
    assert merger.wait(60) == 0
    assert Path("timings").read_text() == "theirs\nours\n"
