"""Notes and warnings as programs read them, and the page that lists them."""

import re
import subprocess

import pytest
from support import ROOT


@pytest.mark.parametrize("where", [(), ("--isolate",)])
def test_a_result_has_the_codes_and_fields_of_its_notes(cpu, net, where):
    result = cpu.result("bench", net, "--warmup", 1, "--iterations", 2, *where)
    found = {one["code"]: one for one in result["diagnostics"]}
    assert found["default-size"]["fields"] == {"input": "x", "axis": 0, "size": 1}
    assert (found["few-runs"]["severity"], found["few-runs"]["fields"]) == ("warning", {"runs": 2})
    for severity in ("note", "warning"):
        texts = [one["text"] for one in result["diagnostics"] if one["severity"] == severity]
        assert texts == result[severity + "s"]


def test_in_python_a_documented_key_that_was_not_measured_is_none(python, net):
    page = (ROOT / "docs/json.md").read_text()
    tables = page.partition("## Tuning")[0].split("## A result")
    cells = [" ".join(re.findall(r"^\| (`.*?`) \|", table, re.M)) for table in tables]
    of_report, of_result = (re.findall(r"`(\w+)", keys.replace("`, `", " `")) for keys in cells)
    assert {"conditions", "preprocessing"} < set(of_result)
    script = f"""
import trtdyno
result = trtdyno.bench("{net}", iterations=2, warmup=1)
report = trtdyno.compare("{net}", "{net}", max_time="100ms", warmup=1)
[getattr(result, key) for key in {of_result}], [getattr(report, key) for key in {of_report}]
print(result.conditions, result.precision.conversion, result.phases_ms and result.phases_ms.copy_in)
print(hasattr(result, "latency"), result.diagnostics[0].fields.input)
"""
    command = [python.command[0], "-c", script]
    done = subprocess.run(command, env=python.env, capture_output=True, text=True, check=False)
    assert done.stdout.split() == ["None", "None", "None", "False", "x"], done.stderr


def diagnostics_in_the_source():
    """Each call's severity, code, text and fields."""
    start = r'(?:\b(note|warn)\(|diagnose\(\s*Severity::(note|warn)\w*,)\s*"([a-z0-9-]+)",'
    call = re.compile(start + r'\s*((?:"(?:[^"\\]|\\.)*"\s*)+)(.*?)\);\n', re.S)
    for folder in ("src", "cli", "python/native"):
        for file in (ROOT / folder).rglob("*.[ch]pp"):
            source = re.sub(r"^ *//.*", "", file.read_text(), flags=re.M)
            for method, severity, code, text, arguments in call.findall(source):
                fields = set(re.findall(r'fmt::arg\(\s*"(\w+)"', arguments))
                yield method or severity, code, re.sub(r'"\s*"', "", text), fields


def test_the_page_lists_every_code_with_its_fields():
    page = (ROOT / "docs/diagnostics.md").read_text()
    listed = {
        (severity, code): set(re.findall(r"`(\w+)`", fields))
        for severity, table in zip(("warn", "note"), page.split("## Notes"), strict=True)
        for code, fields in re.findall(r"^\| `([\w-]+)` \|([^|]*)\|", table, re.M)
    }
    calls = list(diagnostics_in_the_source())
    assert {(severity, code) for severity, code, _, _ in calls} == set(listed)
    for severity, code, text, fields in calls:
        assert fields == listed[severity, code], code
        # The compiler cannot check these, and a rare warning would throw.
        assert set(re.findall(r"\{([a-z_]\w*|)[:}]", text)) <= fields, code
