"""What passes and what fails, for outputs of each kind."""

from pathlib import Path

import numpy as np
import pytest
from converted import normal
from support import save_model, shared_data


def compare(cpu, actual, expected, *options, status, inputs=None, bits=16, name="y"):
    """A model that gives `actual`, and computes in so many bits, against saved outputs."""
    shape = ",".join(["n", *map(str, expected.shape[1:])])
    others = "".join(f", int64[n,t] {other}" for other in inputs or {})
    unused = {
        16: "h = Cast<to=10>(x)",
        8: "q = QuantizeLinear(x, one)",
        32: "",
    }[bits]
    graph = (
        f"(float[{shape}] x{others}) => (float[{shape}] {name}) {{ {unused} {name} = Mul(x, one) }}"
    )
    save_model("m.onnx", graph, {"one": np.float32(1)})
    np.savez("in.npz", x=np.float32(actual), **(inputs or {}))
    np.save("out.npy", np.float32(expected))
    command = ("check", "m.onnx", "--input", "in.npz", "--against", "out.npy", *options)
    return cpu.result(*command, status=status)["check"]


def test_one_wild_element_does_not_decide(cpu):
    expected = normal(32, 400, 16)
    actual = expected + normal(32, 400, 16, scale=0.005)
    actual[3, 7, 2] += 2
    check = compare(cpu, actual, expected, status=0)
    assert (check["verdict"], check["samples"], check["generated"]) == ("match", 32, False)
    assert check["outputs"][0]["worst_sample"] == "sample 3"
    assert '"y"' in check["summary"] and "32 real samples" in check["summary"]
    assert "error" in compare(cpu, actual, expected, "--max-error", "5%", status=1)["summary"]


def one_bad_sample(values):
    values[17] *= -1


def one_wrong_channel(values):
    values[..., 5] *= -1


def shifted(values):
    values += 0.2


def clipped(values):
    np.clip(values, -3, 3, out=values)


def noisy(values):
    values += normal(*values.shape, scale=0.5)


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (one_bad_sample, "on the worst sample, worst in sample 17"),
        (one_wrong_channel, "in channel 5"),
        (shifted, "mean has moved"),
        (clipped, "clipped"),
        (noisy, "typical sample"),
    ],
)
def test_each_kind_of_damage_fails_even_in_8_bits(cpu, fault, words):
    expected = normal(32, 50, 100)
    actual = expected + normal(32, 50, 100, scale=0.05)
    compare(cpu, actual, expected, status=0, bits=8)
    fault(actual)
    assert words in compare(cpu, actual, expected, status=1, bits=8)["summary"]


def test_padding_is_left_out_and_hidden_channels_have_no_top_1(cpu):
    mask = np.int64(np.arange(12) < [[12], [3]])
    expected = normal(2, 12, 32)
    actual = np.where(mask[..., None], expected, 9)
    options = {"inputs": {"attention_mask": mask}, "name": "last_hidden_state"}
    (output,) = compare(cpu, actual, expected, status=0, **options)["outputs"]
    assert (output["count"], output["max_error"], output["top1_agreement"]) == (15 * 32, 0, None)
    actual[1, 8, 0] = np.nan
    compare(cpu, actual, expected, status=1, **options)


def test_a_near_tie_that_tips_over_is_no_ruin(cpu):
    expected = np.eye(100)[:32]
    actual = expected.copy()
    expected[4, 4:6], actual[4, 4:6] = (0.55, 0.45), (0.15, 0.85)
    compare(cpu, actual, expected, status=0, bits=8)
    actual[4] = np.eye(100)[60]
    compare(cpu, actual, expected, status=1, bits=8)


def test_scores_do_not_hide_beside_offsets_of_their_size(cpu):
    expected = np.concatenate([normal(4, 500, 4), np.abs(normal(4, 500, 3, scale=0.1))], axis=2)
    actual = expected * [1, 1, 1, 1, 0.3, 0.3, 0.3]
    _, _, scores = compare(cpu, actual, expected, status=1, bits=8)["outputs"]
    assert (scores["axis"], scores["channels"], scores["passed"]) == (2, [4, 5, 6], False)


def test_tolerances_are_polygraphys(cpu):
    expected, actual = np.array([[100, 0.001]]), np.array([[101, 0.002]])
    for options, status in [
        (("--atol", "0.01", "--rtol", "0.02"), 0),
        (("--atol", "0.01"), 1),
        (("--rtol", "0.02"), 1),
        (("--atol", "0.01,y:1.5"), 0),
        (("--atol", "1.5", "--atol", "y:0.01"), 1),
    ]:
        compare(cpu, actual, expected, *options, status=status, bits=32)
    assert '"y"' in cpu.error("check", "m.onnx", "--atol", "why:1")


def test_a_random_model_says_so(cpu):
    graph = "(float[1,64] x) => (float[1,64] y) { r = RandomNormalLike<seed=1.0>(x) y = Add(x, r) }"
    save_model("other.onnx", graph.replace("1.0", "2.0"))
    model = save_model("m.onnx", graph)
    check = cpu.result("check", model, "--against", "other.onnx", status=1)["check"]
    assert (check["verdict"], check["passed"]) == ("undecided", False)
    assert 'random, through RandomNormalLike "r_node"' in check["summary"]
    assert "the same random numbers" in cpu.result("check", model)["check"]["summary"]


def test_generated_inputs_do_not_condemn_8_bits(cpu, convert, net):
    np.save("quiet.npy", normal(32, 3, 16, 16, scale=0.01))
    convert(net, "int8", "--calib", "quiet.npy")
    check = cpu.result("check", "out.onnx", status=1)["check"]
    assert (check["verdict"], check["generated"]) == ("undecided", True)
    assert cpu.result("check", "out.onnx", "--data", "quiet.npy")["check"]["verdict"] == "match"


def test_a_sigmoids_rounding_near_zero_is_no_mismatch(cpu):
    def verdict(shift, *options):
        graph = "(float[1,400] x) => (float[1,400] y) { low = Add(x, by)  y = Sigmoid(low) }"
        save_model("m.onnx", graph, {"by": np.float32(-14)})
        save_model("other.onnx", graph, {"by": np.float32(-14 + shift)})
        command = ("check", "other.onnx", "--against", "m.onnx", *options)
        return cpu.result(*command, status=1)["check"]["verdict"]

    assert verdict(1e-4) == "undecided"
    assert verdict(1) == "mismatch"
    assert verdict(1e-4, "--atol", "1e-9") == "mismatch"
    np.save("in.npy", normal(1, 400))
    assert verdict(1e-4, "--input", "x=in.npy") == "mismatch"


def test_rows_of_nearly_equal_score_may_change_places(cpu, convert):
    graph = """(float[1,400] x, float[400,4] boxes) => (float[1,50] best, float[1,50,4] y) {
        s = Sigmoid(x)  best, rows = TopK(s, k)  y = Gather(boxes, rows)
    }"""
    save_model("m.onnx", graph, {"k": np.int64([50])})
    np.savez("in.npz", x=normal(1, 400, scale=0.01), boxes=normal(400, 4))
    half = convert("m.onnx", "fp16", "--input", "in.npz")
    assert (half.result["precision"]["check"]["verdict"], half.kept) == ("undecided", {})

    save_model("wrong.onnx", graph.replace("Sigmoid", "Relu"), {"k": np.int64([50])})
    wrong = ("check", "wrong.onnx@precision=fp16", "--against", "m.onnx", "--input", "in.npz")
    assert cpu.result(*wrong, status=1)["check"]["verdict"] == "mismatch"


@pytest.mark.parametrize("precision", ["fp16", "bf16", "fp32+int8"])
def test_convert_and_check_give_one_verdict(cpu, convert, net, precision):
    np.savez("a.npz", x=normal(40, 3, 16, 16))
    converted = convert(net, precision, "--calib", "a.npz").result["precision"]["check"]
    checked = cpu.result("check", net, "--precision", precision, "--calib", "a.npz")["check"]
    saved = cpu.result("check", "out.onnx", "--data", "a.npz", "--samples", 40)["check"]
    assert converted["samples"] == 40
    assert converted["summary"] == checked["summary"] == saved["summary"]


def test_calibration_and_check_may_have_other_data(cpu):
    graph = "(int64[n,t] ids) => (float[n,t,8] y) { e = Gather(table, ids) y = MatMul(e, w) }"
    save_model("m.onnx", graph, {"table": normal(50, 8), "w": normal(8, 8)})
    np.savez("a.npz", ids=np.arange(320).reshape(32, 10) % 50)
    np.savez("b.npz", ids=np.arange(30).reshape(5, 6))
    options = ("--precision", "int8", "--calib", "a.npz", "--data", "b.npz")
    assert cpu.result("check", "m.onnx", *options)["check"]["samples"] == 5


def test_onnx_runtime_marks_outputs(cpu, net):
    check = cpu.result("check", net, "--precision", "fp16", "--mark-output", "r")["check"]
    assert {output["name"] for output in check["outputs"]} == {"r", "y"}
    outputs = cpu.result("run", net, "--mark-output", "*", "--exclude-output", "y")["outputs"]
    assert [output["name"] for output in outputs] == ["c", "r", "pooled", "flat"]


def test_clipped_detections_are_not_delivered(cpu):
    graph = "(float[n,4,24,24] x) => (float[n,1,24,24] y) { c = Conv(x, w, b) y = Sigmoid(c) }"
    save_model("m.onnx", graph, {"w": np.full((1, 4, 1, 1), 0.25, "f"), "b": np.float32([-4])})
    samples = normal(32, 4, 24, 24)
    samples[9, :, 3, 3] = 9
    np.save("calib.npy", samples)
    options = ("--precision", "int8", "--calib", "calib.npy", "--calib-method", "percentile")
    result = cpu.result("convert", "m.onnx", *options, "-o", "out.onnx", status=1)
    assert result["precision"]["check"]["outputs"][0]["worst_sample"] == "row 9"
    assert not Path("out.onnx").exists()


def test_a_real_detector_passes_in_fp16_and_fails_with_wrong_ranges(cpu):
    model, images = shared_data("detectors/yolox_nano.onnx"), shared_data("coco-val2017/calib")
    options = ("--calib", images, "--calib-samples", 4, "--preprocess", "letterbox")
    dark = ("--precision=int8", "--layer-precision=Conv_41:int8", "--pixel-max=32", "--no-check")
    cpu("convert", model, *options, *dark, "-o", "clipped.onnx")
    reading = ("--preprocess", "letterbox", "--pixel-max", 255, "--channels", "bgr")
    half = cpu.result("check", model, "--precision", "fp16", *options[:4], *reading)["check"]
    assert max(output["relative_error"] for output in half["outputs"]) > 0.05
    against = ("--against", model, "--data", images, "--samples", 4, *reading)
    check = cpu.result("check", "clipped.onnx", *against, "--find-layer", status=1)
    assert check["check"]["verdict"] == "mismatch"
    assert check["check"]["first_wrong"]["tensor"]["problem"]


def test_a_relu_before_fp8_is_computed(convert):
    graph = "(float[n,16] x) => (float[n,16] y) { a = MatMul(x, w) r = Relu(a) y = MatMul(r, w) }"
    np.save("calib.npy", normal(32, 16))
    model = save_model("m.onnx", graph, {"w": normal(16, 16)})
    assert convert(model, "fp32+fp8", "--calib", "calib.npy").report["cosine"] > 0.99
