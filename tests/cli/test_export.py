"""Model repositories, as a real tritonserver reads them."""

import json
from pathlib import Path

import numpy as np
import onnx
import pytest
from converted import normal
from releases import on_stand_in
from support import save_model
from triton_server import serving, use_python_backend

NO_BACKEND = "unable to find backend library"
# Each with its options, its largest batch, and a line of its configuration.
MODELS = {
    "fixed": ("(float[2,4] x) => (float[2,4] y) { y = Relu(x) }", "", 0, "dims: [2, 4]"),
    "batched": (
        "(float[n,4] x, float[n] s) => (float[n,4] y, float[n] t) { y = Relu(x)  t = Neg(s) }",
        "--batch 16",
        16,
        "reshape { shape: [] }",
    ),
    "dynamic": (
        "(float[n,3,h,w] x) => (float[n,3,h,w] y) { y = Relu(x) }",
        "--dim h=8,w=8",
        8,
        "dims: [3, -1, -1]",
    ),
    "scalar": ("(float[2,4] x, float s) => (float[2,4] y) { y = Mul(x, s) }", "", 0, "dims: [1]"),
    "pooled": (
        "(float[n,4] x) => (float[1,4] y) { y = ReduceSum(x, zero) }",
        "",
        0,
        "dims: [-1, 4]",
    ),
}
SHAPED = "(float[2,4] x, int64[2] size) => (float[a,b] y) { y = Reshape(x, size) }"


def export(program, model, *options, **keywords):
    return program.result("export", model, "--to", "triton", "-o", "models", *options, **keywords)


def config_of(name):
    return Path("models", name, "config.pbtxt").read_text()


def export_all(program):
    for name, (graph, options, largest, line) in MODELS.items():
        save_model(f"{name}.onnx", graph, {"zero": np.int64([0])} if "zero" in graph else {})
        served = export(program, f"{name}.onnx", *options.split())["serving"]
        assert (served["max_batch_size"], line in config_of(name)) == (largest, True), name


def test_the_server_takes_each_kind_of_input_and_refuses_a_broken_configuration(cpu, capfd):
    export_all(cpu)
    with serving("models") as server:
        for name in MODELS:
            assert NO_BACKEND in server.load(name)
            use_python_backend(f"models/{name}")
            if name != "scalar":  # Triton's own backends take [1] for a scalar.
                assert server.load(name) is None, name
        Path("models/fixed/config.pbtxt").write_text(config_of("fixed").replace("[2, 4]", "[0]"))
        assert "failed to poll" in server.load("fixed")
    assert "dimension must be integer >= 1" in capfd.readouterr().err


def test_the_server_takes_engines_with_profiles_and_shape_tensors(python):
    trt = on_stand_in(python, "10.16")
    export_all(trt)
    save_model("shaped.onnx", SHAPED)
    profiles = ("--profile", "size:1x1..8x8", "--profile", "size:1x8..1x8", "--value", "size:4x2")
    assert export(trt, "shaped.onnx", *profiles)["serving"]["platform"] == "tensorrt_plan"
    assert "is_shape_tensor: true" in config_of("shaped")
    assert 'profile: ["0", "1"]' in config_of("shaped")
    with serving("models") as server:
        for name in (*MODELS, "shaped"):
            assert Path("models", name, "1", "model.plan").exists()
            assert NO_BACKEND in server.load(name)


def test_awkward_names_reach_the_server_as_they_are(cpu):
    model = onnx.load(save_model("m.onnx", "(float[n,4] x) => (float[n,4] y) { y = Relu(x) }"))
    given, made = 'in "put":0\\', "出力/y {x}\n#"
    model.graph.input[0].name = model.graph.node[0].input[0] = given
    model.graph.output[0].name = model.graph.node[0].output[0] = made
    onnx.save(model, "m.onnx")
    export(cpu, "m.onnx", "--name", "my-model.v2")
    use_python_backend("models/my-model.v2")
    with serving("models") as server:
        assert server.load("my-model.v2") is None
        outputs = server.infer("my-model.v2", {given: np.float32([[1, -1, 2, -2]])})
    assert outputs[made].tolist() == [[1, 0, 2, 0]]


def test_requests_give_the_outputs_of_run_and_their_labels(cpu, net):
    Path("config.json").write_text(json.dumps({"id2label": {i: f"kind {i}" for i in range(10)}}))
    export(cpu, net)
    use_python_backend("models/net")
    x = normal(3, 3, 16, 16)
    np.save("x.npy", x)
    cpu("run", net, "--input", "x.npy", "--batch", 3, "-o", "y.npy")
    with serving("models") as server:
        assert server.load("net") is None
        assert np.array_equal(server.infer("net", {"x": x})["y"].astype("f"), np.load("y.npy"))
        best = [{"name": "y", "parameters": {"classification": 1}}]
        named = server.infer("net", {"x": x}, outputs=best)["y"].ravel()
    assert [one.split(":")[2] for one in named] == [f"kind {i}" for i in np.load("y.npy").argmax(1)]


def test_a_second_export_adds_a_version_and_keeps_an_edited_configuration(cpu, net):
    export(cpu, net)
    edited = config_of("net") + "# mine\n"
    Path("models/net/config.pbtxt").write_text(edited)
    assert export(cpu, net, "--precision", "fp16")["serving"]["version"] == 2
    assert Path("models/net/1/model.onnx").read_bytes() == net.read_bytes()
    assert Path("models/net/2/model.onnx").read_bytes() != net.read_bytes()
    assert Path("models/net/config.pbtxt.before-2").read_text() == edited


def test_a_latency_limit_sets_the_batching(cpu, net):
    served = export(cpu, net, "--p99", "1s", "--max-time", "0.2s", "--batch", 4)["serving"]
    assert served["capacity"]["rate_per_s"] > 10
    assert f"max_batch_size: {served['max_batch_size']}\n" in config_of("net")
    assert f"count: {served['instances']}\n" in config_of("net")
    export(cpu, net, "--p99", "0.1us", "--max-time", "0.1s", status=1)
    assert not Path("models/net/2").exists()


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("--name ../up", "give --name"),
        ("--name modèle", "give --name"),
        ("--backend tensorrt-rtx", "Triton cannot use"),
        ("--max-time 1s", "applies with --p99"),
        ("--opt-level 3", "opt-level"),
        ("--precision int8 --timing-only", "meaningless"),
    ],
)
def test_what_cannot_be_served_is_refused_with_nothing_written(cpu, net, options, complaint):
    assert complaint in cpu.error("export", net, "--to", "triton", "-o", "m", *options.split())
    assert not Path("m").exists()
