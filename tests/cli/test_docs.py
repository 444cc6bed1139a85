"""Every command and Python example in the docs, but for those marked as needing something."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from converted import normal
from PIL import Image
from support import ROOT, save_model

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
CLASSIFIER = """(float[batch,3,224,224] images) => (float[batch,10] logits) {
    c = Conv<strides=[32,32]>(images, w1)  r = Relu(c)  pooled = GlobalAveragePool(r)
    flat = Flatten(pooled)  logits = Gemm(flat, w2)
}"""


def commands_in(page):
    lines = re.findall(r"^    trtdyno (.*)", page.read_text(), re.MULTILINE)
    return [shlex.split(line, comments=True) for line in lines if "# needs " not in line]


def in_source():
    files = [file for folder in ("src", "cli") for file in (ROOT / folder).rglob("*.cpp")]
    return re.sub(r'"\s*"', "", "".join(file.read_text() for file in files))


def examples_in(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.fixture(autouse=True)
def files_that_the_docs_name():
    """Each class has a colour, and the model tells them apart."""
    colours = normal(10, 3)
    colours /= np.linalg.norm(colours, axis=1, keepdims=True)
    weights = {"w1": colours.reshape(10, 3, 1, 1), "w2": np.eye(10, dtype="f")}
    save_model("model.onnx", CLASSIFIER, weights)
    Path("preprocessor_config.json").write_text(
        json.dumps({"size": 224, "image_mean": [0.5] * 3, "image_std": [0.5] * 3})
    )
    for label, colour in enumerate(colours):
        Path(f"val/{label}").mkdir(parents=True)
        for number in range(4):
            pixels = 128 + 100 * colour + 5 * normal(32, 32, 3)
            Image.fromarray(np.uint8(pixels)).save(f"val/{label}/{number}.png")
    for name in ("images", "calib"):
        Path(name).symlink_to("val")
    Path("synsets.txt").write_text("\n".join(map(str, range(10))))
    Path("models.json").write_text(
        json.dumps({"models": [{"model": "model.onnx", "iterations": 9}]})
    )
    Path("tegrastats.log").write_text("RAM 1/8MB CPU [1%@729] VDD_IN 4000mW/4100mW\n")


@pytest.mark.parametrize("page", list(filter(commands_in, PAGES)), ids=lambda page: page.name)
def test_the_commands(cpu, request, page):
    for words in commands_in(page):
        program = request.getfixturevalue("rtx") if words[0] == "build" else cpu
        # On a busy CPU, each measurement would run to its time limit.
        measures = words[0] in ("bench", "compare") and not {"--suite", "old.json"} & {*words[1:3]}
        with program.start(*words, *["--max-time=0.3s"] * measures) as process:
            errors = process.communicate(timeout=300)[1]
        # Whether a gate or a latency limit holds depends on the machine.
        judged = "--baseline" in words or "--latency-limit" in words
        assert process.returncode in ((0, 1) if judged else (0,)), f"{words}: {errors}"


@pytest.mark.parametrize("page", list(filter(examples_in, PAGES)), ids=lambda page: page.name)
def test_the_examples(python, page):
    for example in examples_in(page):
        done = subprocess.run([sys.executable, "-c", example], env=python.env, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()


def test_each_error_on_its_page_is_one_that_the_program_gives():
    quoted = re.findall(r"^\| `(.*?)` \|", (ROOT / "docs/errors.md").read_text(), re.MULTILINE)
    source = in_source()
    assert quoted
    assert [words for words in quoted if words not in source] == []


def test_each_link_leads_to_a_file_and_a_heading():
    for page in (*PAGES, ROOT / "CHANGELOG.md", *(ROOT / "docs/tutorials").glob("*.md")):
        for path, anchor in re.findall(r"\]\((?!http)([^#)]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page, path)
            headings = re.findall(r"^#+ (.*)", target.read_text() if anchor else "", re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings]
            assert not anchor or anchor in slugs, (page, path, anchor)
