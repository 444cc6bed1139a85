"""Pages, joined tables and traces."""

import csv
import io
import json
import re
import shutil
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from converted import normal
from support import BRIEFLY, save_model

STORED = Path(__file__).parent / "stored"
NAME = """=<img src=x onerror="document.title='run'"> 模型 & |"""


@pytest.fixture
def results(cpu, net):
    np.savez("set.npz", x=normal(20, 3, 16, 16), labels=np.arange(20) % 10)
    sweep = ("--batch", "1,4", "--profile-layers", "--name", NAME)
    cpu("bench", net, *sweep, *BRIEFLY, "--json", "bench.json")
    cpu("eval", net, f"{net}@precision=fp16", "--data", "set.npz", "--json", "eval.json")
    cpu("compare", net, "--batch", "1,64", "--max-time", "1s", "--json", "compare.json")
    return ["bench.json", "eval.json", "compare.json"]


@pytest.mark.parametrize("order", [1, -1])
def test_accuracy_joins_the_timings_of_the_same_engine(cpu, results, order):
    files = results[:2][::order]
    rows = list(csv.DictReader(io.StringIO(cpu("report", *files, "--csv", "-").stdout)))
    cells = sorted(
        (bool(row["median_ms"]), row["precision"], row["accuracy_count"]) for row in rows
    )
    assert cells == [(False, "fp16", "20"), (True, "", "20"), (True, "", "20")]
    assert sum(row["id"].startswith("'=") for row in rows) == 2
    table = cpu("report", *files, "--markdown", "-").stdout
    assert "| median ms |" in table
    assert "| top-1 |" in table


def test_the_trace_has_every_timing_and_layer(cpu, net):
    result = cpu.result("bench", net, *BRIEFLY, "--profile-layers", "--trace", "trace.json")
    slices = [
        e for e in json.loads(Path("trace.json").read_text())["traceEvents"] if e["ph"] == "X"
    ]
    runs = [one for one in slices if one["name"] == "latency"]
    assert [run["dur"] / 1000 for run in runs] == pytest.approx(
        result["latency_ms"]["samples"], abs=1e-5
    )
    assert all(one["ts"] + one["dur"] <= after["ts"] for one, after in pairwise(runs))
    assert len(slices) == 12 + len(result["layers"])


def test_a_warning_names_its_result(cpu):
    done = cpu("report", STORED / "tune-format-1.json", "--markdown", "-")
    assert "Warning: fp32, fp16, fp8, mix-3: 3 other processes" in done.stdout


def test_a_file_that_is_no_result(cpu):
    Path("other.json").write_text('{"format": 2, "results": []}')
    assert "later trtdyno" in cpu.error("report", "other.json", "-o", "r.html")
    assert "would replace" in cpu.error("report", "other.json", "-o", "other.json")


def test_labels_of_close_dots_keep_their_order(native):
    native("report", STORED / "tune-format-1.json", "-o", "r.html")
    chart = Path("r.html").read_text().split("Speed against accuracy</h4>")[1].split("</svg>")[0]
    sides = {name: side for side, name in re.findall(r'"label"[^>]*anchor="(\w+)">(\w+)<', chart)}
    assert (sides["fp32"], sides["fp8"]) == ("end", "start")


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if program is None:
        pytest.skip("Chromium is not installed")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@pytest.mark.parametrize(("width", "scheme"), [(1200, "light"), (360, "dark")])
def test_the_page_in_a_browser(cpu, results, browser, width, scheme):
    cpu("report", STORED / "tune-format-1.json", *results, "-o", "r.html")
    page = browser.new_page(viewport={"width": width, "height": 800}, color_scheme=scheme)
    fetched, complaints = [], []
    page.on("request", lambda request: fetched.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.goto(Path("r.html").absolute().as_uri())
    assert (len(fetched), complaints, page.locator("img, script").count()) == (1, [], 0)
    assert NAME in page.inner_text("#results")
    sections = page.locator("section").evaluate_all("all => all.map(one => one.id)")
    order = "verdict results tuning latency comparisons sweep layers machine warnings reproduce"
    assert sections == order.split()
    assert "trtdyno bench net.onnx --batch 1,4" in page.inner_text("#reproduce")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    red = page.evaluate("parseInt(getComputedStyle(document.body).backgroundColor.slice(4))")
    assert (red < 128) == (scheme == "dark")


def test_a_sweep_of_batch_and_length_has_a_line_for_each_length(cpu):
    save_model("m.onnx", "(float[batch,length] x) => (float[batch,length] y) { y = Sin(x) }")
    sweep = ("--batch", "1,2,4", "--dim", "length=64,512")
    cpu("bench", "m.onnx", *sweep, *BRIEFLY, "--html", "r.html")
    chart = Path("r.html").read_text().split('id="sweep"')[1].split("</svg>")[0]
    assert [len(line.split()) for line in re.findall(r'points="(.*?)"', chart)] == [3, 3]


@pytest.mark.parametrize(("width", "scheme"), [(1200, "light"), (360, "dark")])
def test_two_thousand_layers_in_a_browser(cpu, browser, width, scheme):
    steps = (f"p{at} = MatMul(v{at}, w)  v{at + 1} = Sin(p{at})" for at in range(1000))
    graph = f"(float[32,32] v0) => (float[32,32] v1000) {{ {' '.join(steps)} }}"
    save_model("m.onnx", graph, {"w": normal(32, 32)})
    cpu("explain", "m.onnx", "--name", NAME, *BRIEFLY, "--html", "r.html")
    page = browser.new_page(viewport={"width": width, "height": 800}, color_scheme=scheme)
    page.goto(Path("r.html").absolute().as_uri())
    assert page.locator("img, script").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator("figure:has-text('Roofline') circle").count() == 1000
    layers = page.locator(".graph rect")
    assert layers.count() >= 2000
    assert page.locator(".graph").bounding_box()["height"] < 800
    page.locator(".strip a").nth(1500).dispatch_event("click")
    assert 0 <= layers.nth(1500).bounding_box()["y"] < 800
