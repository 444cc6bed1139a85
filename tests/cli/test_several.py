import csv
import io
import json
import shutil
from pathlib import Path

import pytest
from support import BRIEFLY, save_model

PAIR = "(float[n,length] a, float[n,length] b) => (float[n,length] y) { y = Add(a, b) }"


def shapes_of(document):
    return [[tensor["shape"] for tensor in result["inputs"]] for result in document["results"]]


def ids_of(document):
    return [result["id"] for result in document["results"]]


def test_several_models_share_one_table_and_have_distinct_ids(cpu, net):
    for folder in ("a", "b"):
        Path(folder).mkdir()
        shutil.copy(net, f"{folder}/model.onnx")
    models = ("a/model.onnx", "b/model.onnx", net, net, "net.onnx@name=mine")
    assert ids_of(cpu.json("bench", *models, *BRIEFLY)) == [
        "a/model.onnx",
        "b/model.onnx",
        "net.onnx",
        "net.onnx#2",
        "mine",
    ]
    assert cpu("bench", *models, *BRIEFLY).stdout.count("median ms") == 1


def test_lists_sweep_and_a_models_own_options_win(cpu, net):
    document = cpu.json("bench", net, "net.onnx@batch=3,5,threads=1", "--batch", "1,2", *BRIEFLY)
    assert [result["batch"] for result in document["results"]] == [1, 2, 3, 5]
    assert ids_of(document)[1:3] == ["net.onnx@batch=2", "net.onnx@batch=3,threads=1"]
    assert document["results"][3]["backend"]["threads"] == 1


def test_lists_of_shapes_advance_together(cpu):
    model = save_model("pair.onnx", PAIR)
    expected = [[[1, 4], [1, 4]], [[2, 8], [2, 8]]]
    assert (
        shapes_of(
            cpu.json("bench", model, "--shape", "a:1x4,2x8", "--shape", "b:1x4,2x8", *BRIEFLY)
        )
        == expected
    )
    assert shapes_of(cpu.json("bench", "pair.onnx@dim=n=1,2,length=4,8", *BRIEFLY)) == expected
    assert "same length" in cpu.error("bench", model, "--shape", "a:1x4,2x8,b:1x4,2x8,3x8")


def test_a_file_under_the_whole_name_wins(cpu, net):
    shutil.copy(net, "net.onnx@batch=2")
    assert cpu.result("bench", "net.onnx@batch=2", *BRIEFLY)["batch"] == 1
    assert cpu.result("run", "net.onnx@batch=3")["inputs"][0]["shape"][0] == 3


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        ("absent.onnx", "No such file"),
        ("net.onnx@btach=2", '"batch"'),
        ("net.onnx@batch=2,thread=1", '"threads"'),
        ("net.onnx@batch=2,batch=3", "twice"),
        ("net.onnx@copies=no", "takes no value"),
        ("net.onnx@json=x", "whole command"),
        ("net.onnx@shape=x:1x1", "does not fit"),
        ("net.onnx@batch=1,,2", "empty value"),
    ],
)
def test_a_slip_in_a_later_model_is_found_before_the_first_runs(cpu, net, second, cause):
    assert cause in cpu.error("bench", net, second, "--duration", "1h")


def test_a_failure_in_a_sweep_keeps_the_rest(cpu, net):
    document = cpu.json("bench", net, "--batch", "2000000000,1", *BRIEFLY, status=3)
    assert [result["status"] for result in document["results"]] == ["failed", "ok"]


def test_the_best_throughput_within_a_limit_is_marked(cpu, net):
    sweep = ("bench", net, "--batch", "1,16", "--max-time", "1s", "--latency-limit")
    document = cpu.json(*sweep, "p90:1h")
    best = max(document["results"], key=lambda result: result["throughput"]["samples_per_s"])
    assert document["best"] == best["id"]
    assert best["latency_limit"]["upper_bound_ms"] >= best["latency_ms"]["p90"]

    assert "best" not in cpu.json(*sweep, "p90:0.001us", status=1)
    assert "at least 662 runs" in cpu.error("bench", net, "--latency-limit", "p99:1s", *BRIEFLY)
    assert "percentile" in cpu.error("bench", net, "--latency-limit", "5ms")


def test_every_load_mode_is_named(cpu, net):
    assert "pipelined on 2 streams" in cpu("bench", net, "--streams", 2, *BRIEFLY).stdout
    assert (
        "paced at 500/s (Poisson)" in cpu("bench", net, "--rate", 500, "--poisson", *BRIEFLY).stdout
    )
    assert "lockstep" in cpu("bench", net, net, "--parallel", *BRIEFLY).stdout
    assert "--rate" in cpu.error("bench", net, "--poisson")
    assert "two models" in cpu.error("bench", net, "--parallel")
    assert "load mode of its own" in cpu.error("bench", net, net, "--parallel", "--rate", 5)
    assert "may differ" in cpu.error("bench", net, "net.onnx@iterations=5", "--parallel")


def test_repeats_pool_their_timings(cpu, net):
    result = cpu.result("bench", net, "--repeat", 3, *BRIEFLY)
    assert (result["latency_ms"]["count"], len(result["repeat_medians_ms"])) == (36, 3)
    low, high = result["latency_ms"]["median_interval"]
    assert low <= sum(result["repeat_medians_ms"]) / 3 <= high


def test_compare_tells_a_thousandfold_batch_from_one(cpu, net):
    document = cpu.json("compare", net, "--batch", "1000,1", "--threads", 1)
    (comparison,) = document["comparisons"]
    assert [comparison["baseline"], comparison["candidate"]] == ids_of(document)
    assert comparison["verdict"] == "faster"
    assert (
        comparison["speedup_interval"][0]
        <= comparison["speedup"]
        <= comparison["speedup_interval"][1]
    )
    assert any("not throughput" in warning for warning in document["warnings"])


def test_compare_says_when_it_does_not_know(cpu, net):
    done = cpu("compare", net, net, "--max-time", "1ms")
    assert "undecided" in done.stdout
    assert "--max-time" in done.stderr
    assert "two models" in cpu.error("compare", net)


def test_csv_and_markdown_keep_a_name_as_text(cpu, net):
    name = '=1+1, "a|b" <i>'
    text = cpu(
        "bench",
        net,
        "--name",
        name,
        *BRIEFLY,
        "--csv",
        "-",
        "--markdown",
        "t.md",
        "--json",
        "r.json",
    ).stdout
    (row,) = csv.DictReader(io.StringIO(text))
    assert row["id"] == "'" + name
    assert (
        float(row["median_ms"])
        == json.loads(Path("r.json").read_text())["results"][0]["latency_ms"]["median"]
    )
    assert row["mj_per_inference"] == ""
    assert r'| =1+1, "a\|b" \<i\> |' in Path("t.md").read_text()
    assert "only one" in cpu.error("bench", net, "--csv", "-", "--json", "-")
