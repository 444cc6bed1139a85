"""--rewrite all."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from converted import normal
from repair_cases import ints
from support import save_model, shared_data
from test_repair import assert_same_outputs, inputs_for, names_in, operators_in

NUMBERS = {"zero": ints(0), "one": ints(1), "two": ints(2), "three": ints(3), "rest": ints(-1)}
REALS = {"half": np.float32(0.5), "unit": np.float32(1), "root": np.float32(2**0.5)}
GRAPHS = {
    "constants": (
        "(float[n,4] x) => (float[n,4] y) { t = Transpose(w)  u = Mul(t, half)  y = MatMul(x, u) }",
        ["MatMul"],
    ),
    "shape arithmetic": (
        """(float[n,m,6] x) => (float[n,m,2,3] y) { s = Shape(x)  b = Gather(s, zero)
        l = Gather(s, one)  all = Concat<axis=0>(b, l, two, rest)  y = Reshape(x, all) }""",
        ["Reshape"],
    ),
    "common values": (
        "(float[n,4] x) => (float[n,4] y) { a = Add(x, half)  b = Add(half, x)  y = Mul(a, b) }",
        ["Add", "Mul"],
    ),
    "dead and idle nodes": (
        """(float[n,4] x) => (float[n,4] y) { dead = Exp(x)  a = Cast<to=1>(x)  b = Mul(a, unit)
        c = Relu(b)  d = Dropout(c)  y = Identity(d) }""",
        ["Relu"],
    ),
    "layouts that cancel": (
        """(float[n,4,6] x) => (float[n,4,6] y) { a = Transpose<perm=[1,2,0]>(x)
        b = Transpose<perm=[2,0,1]>(a)  c = Flatten(b)  s = Shape(x)  d = Reshape(c, s)
        y = Relu(d) }""",
        ["Relu"],
    ),
    "the default exporter's keys": (
        """(float[n,2,5,4] x) => (float[n,2,4,5] y) { a = Reshape(x, joined)
        b = Transpose<perm=[0,2,1]>(a)  y = Reshape(b, parted) }""",
        ["Transpose"],
    ),
    "the same after a squeeze": (
        """(float[1,3,2,5,4] x) => (float[3,2,4,5] y) { s = Squeeze(x, zero)  a = Reshape(s, joined)
        b = Transpose<perm=[0,2,1]>(a)  y = Reshape(b, parted) }""",
        ["Squeeze", "Transpose"],
    ),
    "slices": (
        """(float[3,n] x) => (float[1,n] y) { a = Slice(x, zero, one, zero)
        b = Slice(x, one, two, zero)  c = Slice(x, two, three, zero)  y = Max(a, b, c) }""",
        ["Split", "Max"],
    ),
    "gelu": (
        """(float[n,4] x) => (float[n,4] y) { a = Div(x, root)  b = Erf(a)  c = Add(b, unit)
        d = Mul(x, c)  y = Mul(d, half) }""",
        ["Gelu"],
    ),
    "layer norm": (
        """(float[n,4] x) => (float[n,4] y) { m = ReduceMean(x, rest)  c = Sub(x, m)
        p = Pow(c, square)  v = ReduceMean(p, rest)  e = Add(v, half)  r = Sqrt(e)  n = Div(c, r)
        s = Mul(n, g)  y = Add(s, g) }""",
        ["LayerNormalization"],
    ),
    "no huge constant": (
        """(float[1,1024] x) => (float[1024,1024] y) { big = Expand(half, square_shape)
        y = Add(x, big) }""",
        ["Expand", "Add"],
    ),
}


def save(graph):
    weights = NUMBERS | REALS | {"w": normal(4, 4), "g": normal(4), "square": np.float32(2)}
    weights |= {"joined": ints(-1, 5, 4), "parted": ints(-1, 2, 4, 5)}
    return save_model("m.onnx", graph, weights | {"square_shape": ints(1024, 1024)}, 20)


@pytest.mark.parametrize("name", GRAPHS)
def test_what_is_left(native, name):
    graph, left = GRAPHS[name]
    sizes = {"shape arithmetic": ("--dim", "n=3")}.get(name, ())
    if "[3,n]" in graph:
        np.save("x.npy", normal(3, 3))
        sizes = ("--input", "x.npy")
    native("convert", save(graph), "--rewrite", "all", *sizes, "-o", "out.onnx")
    assert operators_in("out.onnx") == left
    assert_same_outputs("m.onnx", "out.onnx", inputs_for("out.onnx"))


def test_a_target_gets_only_what_it_has(native):
    native(
        "convert", save(GRAPHS["gelu"][0]), "--rewrite=all", "--target=tensorrt-8.6", "-o", "o.onnx"
    )
    assert "Erf" in operators_in("o.onnx")


def test_random_nodes_stay_apart(native):
    graph = """(float[4] x) => (float[4] y) { a = RandomNormal<shape=[4]>()
        b = RandomNormal<shape=[4]>()  y = Sum(x, a, b) }"""
    native("convert", save(graph), "--rewrite", "all", "-o", "out.onnx")
    assert operators_in("out.onnx").count("RandomNormal") == 2


def test_names_and_metadata_stay(cpu):
    model = onnx.load(save(GRAPHS["dead and idle nodes"][0]))
    onnx.helper.set_model_props(model, {"author": "someone"})
    onnx.save(model, "m.onnx")
    result = cpu.result(
        "run", "m.onnx", "--rewrite", "all", "--mark-output", "b", "--mark-output", "dead"
    )
    assert {output["name"] for output in result["outputs"]} == {"y", "b", "dead"}
    assert "idle-nodes" in names_in(result)
    cpu("convert", "m.onnx", "--rewrite", "all", "-o", "out.onnx")
    assert onnx.load("out.onnx").metadata_props[0].value == "someone"


def test_a_large_weight_is_folded_and_stays_external(native):
    graph = "(float[n,1024] x) => (float[n,512] y) { t = Transpose(w)  y = MatMul(x, t) }"
    model = onnx.load(save_model("m.onnx", graph, {"w": normal(512, 1024)}))
    onnx.save(model, "m.onnx", save_as_external_data=True)
    native("convert", "m.onnx", "--rewrite", "all", "-o", "out.onnx")
    assert operators_in("out.onnx") == ["MatMul"]
    assert Path("out.onnx.data").stat().st_size == 4 * 512 * 1024
    assert_same_outputs("m.onnx", "out.onnx", inputs_for("out.onnx"))


def test_best_tries_it(cpu):
    result = cpu.result(
        "bench", save(GRAPHS["constants"][0]), "--precision", "best", "--iterations", 3
    )
    assert "rewrite-timed" in [one["code"] for one in result["diagnostics"]]


FOCUS = [(0, 0), (1, 0), (0, 1), (1, 1)]


def save_focus(starts=FOCUS, attributes="", end=2**62, sizes="8,6", groups=1):
    """YOLOX's stem. The first phase is sliced in one step, and the others in two."""
    lines = ["p0 = Slice(x, start, ends, axes, steps)"]
    for at, (row, column) in enumerate(starts[1:], 1):
        lines.append(f"r{at} = Slice(x, {['zero', 'one'][row]}, end, two, two)")
        lines.append(f"p{at} = Slice(r{at}, {['zero', 'one'][column]}, end, rest, two)")
    graph = f"""(float[n,3,{sizes}] x) => (float[n,4,a,b] y) {{ {"  ".join(lines)}
        c = Concat<axis=1>(p0, p1, p2, p3)  y = Conv<group={groups}{attributes}>(c, w, bias) }}"""
    weights = {"start": ints(*starts[0]), "end": ints(end), "ends": ints(end, end)}
    weights |= {"axes": ints(2, 3), "steps": ints(2, 2)}
    weights |= {"w": normal(4, 12 // groups, 3, 2), "bias": normal(4)}
    return save_model("m.onnx", graph, NUMBERS | weights)


@pytest.mark.parametrize(
    ("changes", "folds"),
    [
        ({}, True),
        ({"starts": FOCUS[::-1], "attributes": ", pads=[1,0,2,1], strides=[2,1]"}, True),
        ({"sizes": "h,v"}, True),
        ({"end": 8}, True),
        ({"end": 8, "sizes": "h,v"}, False),
        ({"end": 6}, False),
        ({"starts": [*FOCUS[:3], (0, 0)]}, False),
        ({"attributes": ", dilations=[1,2]"}, False),
        ({"attributes": ', auto_pad="SAME_UPPER"'}, False),
        ({"groups": 2}, False),
    ],
    ids=str,
)
def test_an_images_phases_fold_into_their_convolution(native, changes, folds):
    np.save("x.npy", normal(2, 3, 8, 6))
    native("convert", save_focus(**changes), "--rewrite=all", "--input=x.npy", "-o", "out.onnx")
    assert (operators_in("out.onnx") == ["Conv"]) == folds
    assert_same_outputs("m.onnx", "out.onnx", {"x": normal(2, 3, 8, 6)})


def test_yolox_loses_its_slices(native):
    model = shared_data("detectors/yolox_nano.onnx")
    native("convert", model, "--rewrite=all", "-o", "out.onnx")
    assert "Slice" not in operators_in("out.onnx")
    images = ("--data", shared_data("coco-val2017/calib"), "--preprocess=yolox")
    native("check", "out.onnx", "--against", model, *images)
