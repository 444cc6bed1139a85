from pathlib import Path

import numpy as np
import pytest
from support import CONV_NET, conv_weights, save_model

SCALE = "(float[1,4] x) => (float[1,4] y) { y = Mul(x, w) }"


def scaler(name, *factors):
    return save_model(name, SCALE, {"w": np.float32(factors)})


def test_a_model_matches_itself(cpu, net):
    check = cpu.result("check", net)["check"]
    assert (check["passed"], check["precision"]) == (True, "fp32")
    assert check["outputs"][0]["max_error"] == 0
    assert check["outputs"][0]["top1_agreement"] == 1


def test_errors_are_measured_and_limits_can_be_set(cpu):
    np.save("x.npy", np.ones((1, 4), "f"))
    command = (
        "check",
        scaler("a.onnx", 1, 2, 5, 4),
        "--against",
        scaler("b.onnx", 1, 2, 3, 4),
        "--input",
        "x.npy",
    )
    (output,) = cpu.result(*command, status=1)["check"]["outputs"]
    assert (output["max_error"], output["mean_error"], output["relative_error"]) == (2, 0.5, 0.5)
    assert output["cosine"] == pytest.approx(36 / np.sqrt(46 * 30))
    assert output["top1_agreement"] == 0
    assert "cosine is too low" in cpu(*command, "--max-error", "50%", status=1).stdout
    cpu(*command, "--max-error", "50%", "--min-cosine", "0.9")


def test_nan_and_infinity_are_counted(cpu):
    command = (
        "check",
        scaler("a.onnx", np.nan, np.inf, np.inf, 1),
        "--against",
        scaler("b.onnx", 1, 1, 1, 1),
    )
    (output,) = cpu.result(*command, status=1)["check"]["outputs"]
    assert (output["nan_count"], output["inf_count"], output["max_error"]) == (1, 2, 0)
    cpu("check", "a.onnx", status=1)
    cpu("check", scaler("mask.onnx", -np.inf, 1, 1, 1))


def test_wrong_scores_do_not_hide_beside_boxes(cpu):
    head = "(float[1,6,50] x) => (float[1,6,50] y) { s = Sigmoid(x) y = Mul(s, w) }"
    for name, score in (("right.onnx", 1), ("wrong.onnx", 0.5)):
        save_model(name, head, {"w": np.float32([640] * 4 + [score] * 2)[:, None]})
    whole, boxes, scores = cpu.result("check", "wrong.onnx", "--against", "right.onnx", status=1)[
        "check"
    ]["outputs"]
    assert (whole["passed"], boxes["passed"], scores["passed"]) == (True, True, False)
    assert (scores["axis"], scores["channels"], scores["relative_error"]) == (1, [4, 5], 0.5)


def test_a_half_model_is_checked_against_itself_in_fp32(cpu):
    model = save_model(
        "half.onnx",
        "(float16[1,4] x) => (float16[1,4] y) { y = Mul(x, w) }",
        {"w": np.float16([1, 1, 1, 60000])},
    )
    assert cpu.result("check", model)["check"]["precision"] == "fp16"
    np.save("x.npy", np.float16([[2, 2, 2, 2]]))
    (output,) = cpu.result("check", model, "--input", "x.npy", status=1)["check"]["outputs"]
    assert (output["inf_count"], output["reference_max"]) == (1, 120000)


def test_an_overflow_is_named_even_where_it_does_not_show(cpu):
    graph = """(float16[1,4] x) => (float16[1,4] y) {
        a = Mul(x, w) b = Mul(a, w) c = Div(b, w) d = Abs(c) y = Mul(d, w)
    }"""
    model = save_model("half.onnx", graph, {"w": np.float16([1, 1, 1, 1000])})
    np.save("x.npy", np.ones((1, 4), "f2"))
    result = cpu.result("check", model, "--input", "x.npy", "--find-layer", status=1)
    wrong = result["check"]["first_wrong"]
    assert (wrong["node"], wrong["tensor"]["reference_max"]) == ("b_node", 1e6)
    assert [note for note in result["notes"] if "looking" in note] == ["looking at a, b"]


@pytest.mark.parametrize("name", ["y.npy", "y.npz", "y.json"])
def test_saved_outputs_are_a_reference(cpu, net, name):
    cpu("run", net, "-o", name, "--save-inputs", "x.npz", "--seed", 3)
    assert cpu.result("check", net, "--against", name, "--input", "x.npz")["warnings"] == []
    assert "--input" in cpu.result("check", net, "--against", name, status=1)["warnings"][0]
    assert "2x10, not 1x10" in cpu("check", net, "--against", name, "--batch", 2, status=1).stdout


def test_a_missing_output_is_a_mismatch(cpu):
    both = save_model(
        "both.onnx", "(float[1,4] x) => (float[1,4] y, float[1,4] z) { y = Abs(x) z = Neg(x) }"
    )
    one = save_model("one.onnx", "(float[1,4] x) => (float[1,4] y) { y = Abs(x) }")
    assert "no such output" in cpu("check", one, "--against", both, status=1).stdout
    assert '"z" is not checked' in cpu("check", both, "--against", one).stderr


@pytest.mark.parametrize("planted", [0, 37, 99])
def test_the_first_wrong_layer_is_found(cpu, planted):
    for name, wrong in (("right.onnx", None), ("wrong.onnx", planted)):
        blocks = [
            f"m{i} = Mul(x{i}, {'bad' if i == wrong else 'good'}) "
            f"side{i} = Tanh(x{i}) x{i + 1} = Add(m{i}, side{i})"
            for i in range(100)
        ]
        graph = f"(float[1,8] x0) => (float[1,8] x100) {{ {' '.join(blocks)} }}"
        save_model(name, graph, {"good": np.float32(1), "bad": np.float32(2)})
    result = cpu.result("check", "wrong.onnx", "--against", "right.onnx", "--find-layer", status=1)
    wrong = result["check"]["first_wrong"]
    assert (wrong["tensor"]["name"], wrong["node"], wrong["op_type"]) == (
        f"m{planted}",
        f"m{planted}_node",
        "Mul",
    )
    assert sum(note.startswith("looking at") for note in result["notes"]) <= 5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--samples", 3), "--data"),
        (("--exif",), "--data"),
        (("--against", "net.onnx@batch=2"), "same inputs"),
        (("--min-cosine", 2), "-1 to 1"),
        (("--against", "absent.npz"), "absent.npz"),
        (("--save-inputs", "net.onnx"), "would replace"),
    ],
)
def test_options_that_cannot_apply_are_refused(cpu, net, options, message):
    assert message in cpu.error("check", net, *options)


def test_an_engine_needs_its_unchanged_source_or_a_reference(rtx, net):
    rtx("build", net, "-o", "net.engine")
    assert "must be ONNX" in rtx.error("check", "net.engine", "--find-layer")
    save_model(Path("net.onnx"), CONV_NET.replace("Relu", "Tanh"), conv_weights())
    assert "--against" in rtx.error("check", "net.engine")
