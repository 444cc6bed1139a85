"""Capacity, cost, tags, and what is made of saved results."""

import csv
import io
import json
from pathlib import Path

import pytest
from support import BRIEFLY


def rows_of(done):
    return list(csv.DictReader(io.StringIO(done.stdout)))


def saved_run(cpu, net, tag, ms, threads=1):
    """A run whose timings are replaced, so that the verdicts are known."""
    document = cpu.json("bench", net, *BRIEFLY, "--tag", tag, "--threads", threads)
    (result,) = document["results"]
    result["time"] = f"2026-01-0{tag[-1]}T00:00:00Z"
    result["latency_ms"] |= {"median": ms, "median_interval": [ms * 0.997, ms * 1.003]}
    Path(f"{tag}.json").write_text(json.dumps(document))
    return f"{tag}.json"


def test_the_highest_rate_has_its_limits_and_its_cost(cpu, net):
    limits = ("--latency-limit", "p99:1s,p50:500ms")
    options = ("--rate", "max", "--poisson", *limits, "--price", 3.6, "--max-time", "1s")
    result = cpu.result("bench", net, *options)
    found = result["capacity"]
    assert [limit["percentile"] for limit in found["limits"]] == [99, 50]
    assert 0 < found["rate_per_s"] <= found["interval"][0] < found["estimate_per_s"]
    assert result["cost"]["per_million_inferences"] == pytest.approx(1000 / found["rate_per_s"])
    assert "--latency-limit" in cpu.error("bench", net, "--rate", "max")


def test_report_applies_another_limit_and_price(cpu, net):
    options = ("--rate", "max", "--latency-limit", "p99:1s", "--max-time", "1s")
    cpu("bench", net, *options, "--json", "a.json")
    (row,) = rows_of(cpu("report", "a.json", "--price", 7.2, "--csv", "-"))
    assert float(row["cost_per_million"]) == pytest.approx(2000 / float(row["holds_per_s"]), 1e-3)
    (row,) = rows_of(cpu("report", "a.json", "--latency-limit=p99:0.01us", "--csv=-", status=1))
    assert float(row["holds_per_s"]) == 0


def test_the_table_has_the_tag_the_time_and_the_models_hash(cpu, net):
    (row,) = rows_of(cpu("bench", net, *BRIEFLY, "--tag", "=1,2", "--csv", "-", "--json", "a.json"))
    saved = json.loads(Path("a.json").read_text())
    assert (row["tag"], row["model_hash"]) == ("'=1,2", saved["results"][0]["model"]["hash"])
    assert row["time"] == saved["system"]["time"]


@pytest.mark.parametrize(("ms", "verdict"), [(8, "faster"), (10, "equivalent"), (12, "slower")])
def test_saved_results_are_compared(cpu, net, ms, verdict):
    files = (saved_run(cpu, net, "v1", 10), saved_run(cpu, net, "v2", ms))
    (found,) = cpu.json("compare", *files)["comparisons"]
    assert (found["verdict"], found["speedup"]) == (verdict, 10 / ms)
    assert "--batch" in cpu.error("compare", *files, "--batch", 2)


def test_many_runs_of_a_model_make_a_trend_in_the_order_of_time(cpu, net):
    files = [saved_run(cpu, net, f"v{day}", ms) for day, ms in ((3, 12), (1, 10), (2, 9))]
    files.append(saved_run(cpu, net, "v4", 5, threads=2))
    told = cpu("report", *files, "-o", "r.html").stdout
    assert "from 10.00 ms (v1) to 12.00 ms (v3): +20.0%." in told
    assert "#2" not in told
    assert "From v1 to v3" in Path("r.html").read_text()


def test_no_p99_is_printed_from_a_few_runs(cpu, net):
    told = cpu("bench", net, "--batch", "1,2", "--warmup", 1, "--iterations", 2).stdout
    assert "p99" not in told


def test_python_sweeps_gates_and_reports(trtdyno, net):
    brief = {"backend": "ort-cpu", "warmup": 1, "iterations": 12}
    swept = trtdyno.bench(net, batch=[1, 4], tag="v1", **brief)
    assert [(one.batch, one.tag) for one in swept.results] == [(1, "v1"), (4, "v1")]
    assert not trtdyno.bench(net, batch=[1, 2], baseline=swept, **brief)
    several = trtdyno.bench(net, (net, {"precision": "fp16"}), **brief)
    assert [one.precision.requested for one in several.results] == [None, "fp16"]
    assert len(trtdyno.compare(swept, swept).comparisons) == 2
    assert trtdyno.report(swept, price=1).results[0].cost.price_per_hour == 1
    assert trtdyno.explain(net, **brief).results[0].explanation.layers
    assert trtdyno.export(net, "models", backend="ort-cpu").serving.version == 1
    with pytest.raises(trtdyno.InputError, match="batsh"):
        trtdyno.bench(net, net, batsh=2)


def test_a_result_draws_itself_and_completes_its_keys(trtdyno, net):
    result = trtdyno.bench(net, backend="ort-cpu", warmup=1, iterations=12)
    assert "&lt;svg" in result._repr_html_()
    assert {"latency_ms", "energy"} < set(dir(result))
    assert "median_interval" in dir(result.latency_ms)
