"""What `cmake --install` gives, and the shells' completions."""

import os
import select
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import BRIEFLY, BUILD, ROOT


def output_of(*command):
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, (done.stdout + done.stderr)[:2000]
    return done.stdout


def test_another_project_finds_the_installed_library(tmp_path, net, monkeypatch):
    monkeypatch.setenv("TRTDYNO_BACKEND", "ort-cpu")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:/usr/bin:/bin")
    output_of("cmake", "--install", BUILD, "--prefix", tmp_path / "prefix")
    found = f"-DCMAKE_PREFIX_PATH={tmp_path / 'prefix'}"
    output_of("cmake", "-G", "Ninja", "-S", ROOT / "examples", "-B", "example", found)
    output_of("cmake", "--build", "example")
    assert "y has 10 elements" in output_of("example/library", net)
    assert "median" in output_of("prefix/bin/trtdyno", "bench", net, *BRIEFLY, "--isolate")
    assert not list(Path("prefix").rglob("libnv*"))


def test_bash_completes_commands_and_their_options(native):
    script = native("completions", "bash").stdout

    def offered(*words):
        ask = f"COMP_WORDS=(trtdyno {' '.join(words)}); COMP_CWORD={len(words)}; _trtdyno"
        return output_of("bash", "-c", script + ask + '; echo "${COMPREPLY[@]}"').split()

    assert offered("tu") == ["tune"]
    assert offered("tune", "--max-dr") == ["--max-drop"]
    assert offered("build", "--max-d") == []


def test_fish_completes_too(native):
    if not shutil.which("fish"):
        pytest.skip("fish is not installed")
    script = native("completions", "fish").stdout + "complete -C 'trtdyno tune --max-dr'"
    Path("script.fish").write_text(script)
    assert output_of("fish", "script.fish").startswith("--max-drop")


def test_zsh_completes_too(native):
    if not shutil.which("zsh"):
        pytest.skip("zsh is not installed")
    start = "autoload -U compinit && compinit -u -D\n"
    Path(".zshrc").write_text(start + native("completions", "zsh").stdout)
    ours, terminal = os.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    env = {"ZDOTDIR": ".", "TERM": "xterm", "PATH": os.environ["PATH"]}
    with subprocess.Popen(["zsh", "-d", "-i"], env=env, start_new_session=True, **streams) as zsh:
        os.write(ours, b"trtdyno tune --max-dr\t")
        screen = b""
        while b"drop" not in screen and select.select([ours], [], [], 20)[0]:
            screen += os.read(ours, 4096)
        zsh.kill()
    assert b"--max-drop" in screen


def test_jetpacks_bindings_are_found_from_a_virtual_environment(python, tmp_path):
    system = tmp_path / "usr/lib/python{}.{}/dist-packages/tensorrt".format(*sys.version_info)
    system.mkdir(parents=True)
    (system / "__init__.py").write_text("raise ImportError('the one from JetPack')")
    start = f"import sys; sys.base_prefix = {str(tmp_path / 'usr')!r}"
    python.command = [sys.executable, "-c", f"{start}; from trtdyno.__main__ import main; main()"]
    assert "the one from JetPack" in python("doctor").stdout
