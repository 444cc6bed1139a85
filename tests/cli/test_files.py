"""No command destroys a file: an input, another output, or an earlier result."""

import itertools
import json
import re
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest
from support import BRIEFLY, BUILD, CONV_NET, conv_weights, save_model

STORED = Path(__file__).parent / "stored"

# Every other option that takes a path is taken for an output.
INPUTS = [
    *("against", "baseline", "calib", "class-map", "data", "dynamic-plugin", "input", "labels"),
    *("lean-runtime", "library", "plugin", "preprocess", "suite", "tokenizer", "trtexec"),
    *("embed-plugin", "refit", "ultralytics"),
]
FOR_THE_WHOLE_COMMAND = {"against", "baseline", "data", "suite", "ultralytics"}
IMPLIED = {
    "build": ["{}.json"],
    "convert": ["{}.data"],
    "tune": ["{}/best.onnx", "{}/best.engine.json", "{}/tune.json", "{}/journal.json"],
}


def help_of(*command):
    words = [BUILD / "bin" / "trtdyno", *command, "--help"]
    return subprocess.run(words, capture_output=True, text=True, check=True).stdout


def commands():
    listed = re.findall(r"^  (\w+)  ", help_of().partition("SUBCOMMANDS")[2], re.MULTILINE)
    assert {"bench", "tune", "report"} < set(listed)
    return [command for command in listed if command != "trtexec"]


def path_options(command):
    pattern = r"^ +(?:-\w, +)?--([\w-]+) (?:\[NAME=\])?(?:FILE|DIR|PATH|SOURCE|REF|PROGRAM)\b"
    return re.findall(pattern, help_of(command), re.MULTILINE)


def every_file():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def with_external_weights(name):
    """Its weights read as text, so that only knowing their path can save them."""
    weights = {key: np.full_like(value, 0.1) for key, value in conv_weights().items()}
    model = onnx.load(save_model(name, CONV_NET, weights))
    onnx.save(model, name, save_as_external_data=True, location=f"{name}.w", size_threshold=0)
    return [name, f"{name}.w"]


def command_lines(command, options):
    """Each way to give the command all of its inputs, with the files that it then reads."""
    given = {name: f"{name}.in" for name in options if name in INPUTS and name != "suite"}
    for path in given.values():
        Path(path).write_text("the user's")
    read = list(given.values())
    if "against" in given:
        given["against"] = "reference.onnx@plugin=reference.so"
        Path("reference.so").write_text("the user's")
        read = [*(set(read) - {"against.in"}), "reference.so"]
        read += with_external_weights("reference.onnx")
    flags = [f"--{name}={path}" for name, path in given.items()]
    usage = help_of(command)
    if not re.search(r"^  (MODEL|FILE) ", usage, re.MULTILINE):
        Path("operand.in").write_text("the user's")
        has_one = re.search(r"^  (LOG|RESULT) ", usage, re.MULTILINE)
        if has_one:
            yield ["operand.in", *flags], ["operand.in", *read]
        return
    Path("config.json").write_text("{}")
    read += [*with_external_weights("m.onnx"), "config.json"]
    own = {name: path for name, path in given.items() if name not in FOR_THE_WHOLE_COMMAND}
    shared = [f"--{name}={path}" for name, path in given.items() if name not in own]
    yield ["m.onnx", *flags], read
    if own:
        yield ["m.onnx@" + ",".join(f"{k}={v}" for k, v in own.items()), *shared], read
    if "suite" in options:
        Path("suite.in").write_text(json.dumps({"models": [{"model": "m.onnx", **own}]}))
        yield ["--suite=suite.in", *shared], [*read, "suite.in"]
    Path("m.engine").write_bytes(b"ftrt" + bytes(60))
    Path("m.engine.json").write_text("the user's")
    yield ["m.engine", *flags], ["m.engine", "m.engine.json"]


def assert_refused(program, *arguments, status=2):
    before = every_file()
    done = program(*arguments, status=status)
    assert "would replace" in done.stdout + done.stderr, arguments
    assert every_file() == before, arguments


@pytest.mark.parametrize("command", commands())
def test_no_output_takes_the_path_of_an_input_or_of_another_output(cpu, command):
    options = path_options(command)
    outputs = [name for name in options if name not in INPUTS]
    assert outputs or command == "completions"
    operand = {"cache": ["list"]}.get(command, [])
    for line, read in command_lines(command, options):
        operand = operand or line
        for output, path in itertools.product(outputs, read):
            assert_refused(cpu, command, *line, f"--{output}={path}")
    for one, other in itertools.combinations(outputs, 2):
        assert_refused(cpu, command, *operand, f"--{one}=new", f"--{other}=./new")
    Path("folder").mkdir()
    named = "folder" if command == "tune" else "new"
    for output, implied in itertools.product(set(outputs) - {"output"}, IMPLIED.get(command, [])):
        assert_refused(cpu, command, *operand, "-o", named, f"--{output}={implied.format(named)}")


def test_no_output_of_trtexec_does_either(cpu):
    outputs = re.findall(r"--((?:save|export)\w+)=", cpu("trtexec", "--help").stdout)
    # ONNX Runtime has none of these.
    outputs = set(outputs) - {"exportLayerInfo", "saveDebugTensors", "saveAllDebugTensors"}
    given = {"loadInputs": "x:x.bin", "timingCacheFile": "timing", "calib": "ranges"}
    read = ["x.bin", "timing", "ranges"]
    for path in read:
        Path(path).write_text("the user's")
    read += with_external_weights("m.onnx")
    line = ["trtexec", "--onnx=m.onnx", "--int8", *(f"--{k}={v}" for k, v in given.items())]
    for output, path in itertools.product(outputs, read):
        assert_refused(cpu, *line, f"--{output}={path}", status=1)
    for one, other in itertools.combinations(outputs, 2):
        assert_refused(cpu, *line, f"--{one}=new", f"--{other}=new", status=1)


def test_an_implied_output_takes_no_inputs_path(cpu, net):
    Path("out").mkdir()
    for command, output, implied in [
        ("convert", "z.onnx", "z.onnx.data"),
        ("build", "z.engine", "z.engine.json"),
        ("tune", "out", "out/front.csv"),
    ]:
        Path(implied).write_text("the user's")
        assert_refused(cpu, command, net, "-o", output, "--calib", implied)


def test_a_link_is_the_file_that_it_leads_to(cpu, net):
    Path("labels.txt").write_text("cat\n")
    Path("hard").hardlink_to("labels.txt")
    assert_refused(cpu, "eval", f"{net}@labels=labels.txt", "--log", "hard")
    Path("dangling").symlink_to("r.json")
    assert_refused(cpu, "bench", net, "--json", "r.json", "--csv", "dangling")


@pytest.mark.parametrize(
    "line",
    [
        "bench --json a.onnx b.onnx",
        "bench --log a.onnx b.onnx",
        "bench --csv a.engine b.onnx",
        "bench b.onnx --calib images --precision int8 --html images/0.png",
        "build -o a.onnx b.onnx",
        "convert -o a.engine b.onnx --precision fp16",
        "inspect --export-network a.onnx b.onnx",
        "report --markdown r1.json r2.json",
        "report -o r1.json r2.json",
    ],
)
def test_a_forgotten_name_replaces_no_file_of_another_kind(cpu, net, line):
    for name in ("a.onnx", "b.onnx"):
        Path(name).write_bytes(net.read_bytes())
    for name in ("r1.json", "r2.json"):
        Path(name).write_bytes((STORED / "result-format-1.json").read_bytes())
    Path("a.engine").write_bytes(b"ftrt" + bytes(60))
    Path("images").mkdir()
    Path("images/0.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(20))
    assert_refused(cpu, *line.split())


def test_a_second_run_replaces_its_own_outputs(cpu, net):
    formats = [
        f"--{name}=out.{name}" for name in ("json", "csv", "markdown", "html", "trace", "log")
    ]
    for batch in (1, 2):
        cpu("bench", net, "--batch", batch, *BRIEFLY, *formats)
        cpu("run", net, "--batch", batch, "-o", "y.npz", "--save-inputs", "x.npy")
        cpu("convert", net, "--precision", "fp16", "-o", "half.onnx")
        cpu("trtexec", f"--onnx={net}", "--saveEngine=m.engine", "--skipInference")
    assert json.loads(Path("out.json").read_text())["results"][0]["batch"] == 2
    assert len(np.load("x.npy")) == 2


@pytest.mark.parametrize("output", ["--log=/dev/stderr", "--log=job.log", "--json=/dev/stderr"])
def test_a_jobs_own_log_is_added_to(cpu, net, output):
    Path("job.log").write_text("earlier\n")
    with Path("job.log").open("a") as log:
        assert cpu.start("bench", net, *BRIEFLY, output, stderr=log).wait() == 0
    assert Path("job.log").read_text().startswith("earlier\n")
    assert Path("job.log").read_text().count("note: ") > 0


def test_a_log_is_kept_if_the_inputs_cannot_be_told(cpu, net):
    Path("labels.txt").write_text("cat\n")
    assert "bacth" in cpu.error("eval", f"{net}@bacth=2,labels=labels.txt", "--log", "labels.txt")
    assert Path("labels.txt").read_text() == "cat\n"


def test_a_sweep_that_wholly_fails_replaces_no_result(cpu, net):
    outputs = (*BRIEFLY, "--json", "r.json", "--csv", "r.csv")
    cpu("bench", net, *outputs)
    before = every_file()
    cpu("bench", net, net, "--copies", *outputs, status=2)
    assert every_file() == before
    cpu("bench", net, net, "--copies", "--json", "new.json", status=2)
    results = json.loads(Path("new.json").read_text())["results"]
    assert [result["status"] for result in results] == ["failed", "failed"]
    cpu("bench", net, f"{net}@copies", *outputs, status=2)
    assert len(json.loads(Path("r.json").read_text())["results"]) == 2


def test_a_sweep_does_not_write_all_its_results_after_each_point(cpu, net):
    def written():
        return int(Path("/proc/self/io").read_text().split("wchar:")[1].split()[0])

    before = written()
    cpu(
        "bench", *[net] * 200, "--threads", 1, "--warmup", 1, "--iterations", 50, "--json", "r.json"
    )
    # Writing after each point would make it 100 times.
    assert written() - before < 40 * Path("r.json").stat().st_size


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("bench net.onnx --iterations 5 --target-error 1%", "--target-error"),
        ("bench net.onnx --duration 1ms --target-error 0.5%", "--target-error"),
        ("bench net.onnx --batch 1,2 --shard 2/3", "at most 2 shards"),
        ("convert net.onnx --precision int8 --calib x.npy --input x.npy -o z.onnx", "--input"),
    ],
)
@pytest.mark.usefixtures("net")
def test_an_option_that_would_do_nothing_is_refused(cpu, line, cause):
    np.save("x.npy", np.ones((1, 3, 16, 16), "f"))
    assert cause in cpu.error(*line.split())
