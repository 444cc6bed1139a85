import csv
import json
import signal
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import save_model, shared_data

COLOURS = {"red": (255, 0, 0), "green": (0, 255, 0), "blue": (0, 0, 255)}
CLASSES = "red apple\ngreen, lime\nblue\n"


def classifier(name="colours.onnx", batch="n", weights=None):
    """Its classes are red, green and blue."""
    weights = np.eye(3, dtype="f") if weights is None else weights
    graph = f"""(float[{batch},3,8,8] x) => (float[{batch},{weights.shape[1]}] y) {{
        pooled = GlobalAveragePool(x)
        flat = Flatten(pooled)
        y = MatMul(flat, w)
    }}"""
    Path("preprocessor_config.json").write_text('{"size": 8, "do_resize": true}')
    return save_model(name, graph, {"w": weights})


def paint(path, colour):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", (12, 10), COLOURS[colour]).save(path, "PNG")


@pytest.fixture
def folders():
    """Ten images. The last of the blue ones is red."""
    for colour in COLOURS:
        for number in range(3):
            paint(f"set/{colour}/{number}.png", colour)
    paint("set/blue/more/3.png", "red")
    Path("classes.txt").write_text(CLASSES)
    return ("--data", "set", "--labels", "classes.txt")


@pytest.fixture
def flat():
    for name, colour in [
        ("a 1.png", "red"),
        ("b.png", "green"),
        ("c.png", "blue"),
        ("d.png", "blue"),
    ]:
        paint(f"flat/{name}", colour)
    return ("--data", "flat", "--labels", "list")


def counts(result):
    return [result["accuracy"][key] for key in ("count", "top1_correct", "top5_correct")]


@pytest.mark.parametrize(
    ("name", "expected"),
    [("val", [300, 208, 269]), ("imagenette", [100, 56, 77]), ("calib", [64, 41, 53])],
)
def test_both_squeezenets_give_the_reference_counts(cpu, name, expected):
    models, sample = shared_data("models"), shared_data("imagenet-sample")
    labels = () if name == "imagenette" else ("--labels", sample / "synsets.txt")
    both = (
        f"{models}/squeezenet1_1_fp32.onnx@preprocess=torchvision",
        f"{models}/SqueezeNet_fp16.onnx@preprocess=caffe",
    )
    document = cpu.json("eval", *both, "--data", sample / name, *labels)
    full, half = map(counts, document["results"])
    assert full == expected
    # The FP16 file's results are rounded as on a GPU, which may flip a near tie.
    assert half == pytest.approx(expected, abs=2)
    assert document["accuracy_comparisons"][0]["top1_agreement"] >= 0.98
    assert document["warnings"] == []


def test_the_wrong_preprocessing_is_near_chance_and_warned_of(cpu):
    model, data = (
        shared_data("models/SqueezeNet_fp16.onnx"),
        shared_data("imagenet-sample/imagenette"),
    )
    result = cpu.result("eval", model, "--data", data, "--preprocess", "torchvision")
    assert counts(result) == [100, 0, 0]
    assert "--preprocess" in result["warnings"][0]


@pytest.mark.parametrize(
    ("batch", "options"), [("n", ()), ("n", ("--batch", 3)), (4, ()), (16, ())]
)
def test_the_last_short_batch_counts_once(cpu, folders, batch, options):
    result = cpu.result("eval", classifier(batch=batch), *folders, *options)
    assert counts(result) == [10, 9, 10]
    assert result["accuracy"]["top1_interval"] == pytest.approx([0.59585, 0.98212], abs=1e-5)


def test_classes_and_predictions_on_request(cpu, folders):
    paint("set/red/=cmd.png", "red")
    result = cpu.result("eval", classifier(), *folders, "--per-class", "--predictions", "p.csv")
    classes = [
        (row["name"], row["count"], row["top1_correct"]) for row in result["accuracy"]["per_class"]
    ]
    assert classes == [("red", 4, 4), ("green", 3, 3), ("blue", 4, 3)]
    rows = list(csv.DictReader(Path("p.csv").read_text().splitlines()))
    assert [(row["sample"], row["label"], row["class1"]) for row in rows if row["rank"] != "1"] == [
        ("blue/more/3.png", "2", "0")
    ]
    assert "predictions" not in cpu.result("eval", classifier(), *folders)["accuracy"]


def test_models_are_compared_on_the_same_images(cpu, folders):
    others = (f"{classifier('bgr.onnx', batch=4)}@channels=bgr", "--csv", "table.csv")
    (comparison,) = cpu.json("eval", classifier(), *others, *folders)["accuracy_comparisons"]
    assert (comparison["top1_gained"], comparison["top1_lost"], comparison["top1_agreement"]) == (
        1,
        6,
        0.3,
    )
    low, high = comparison["top1_difference_interval"]
    assert low < comparison["top1_difference"] == pytest.approx(-0.5)
    assert high > -0.5
    assert (
        float(
            list(csv.DictReader(Path("table.csv").read_text().splitlines()))[1][
                "top1_difference_lo"
            ]
        )
        == low
    )


def test_other_files_are_passed_over_and_broken_images_named(cpu, folders):
    for name in ("set/README.txt", "set/red/.hidden.png", "set/.git/a.png", "set/red/Thumbs.db"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text("words")
    paint("set/red/no-extension", "red")
    Path("set/red/loop").symlink_to("..")
    tall = Image.fromarray(np.random.default_rng(0).integers(0, 256, (900, 90, 3), dtype=np.uint8))
    for name in ("cut.jpg", "cut.png"):
        tall.save(name)
        # The cut is in rows that the crop drops.
        Path("set/red", name).write_bytes(Path(name).read_bytes()[:-3000])
    Path("set/red/empty.jpg").touch()
    tall.save("set/red/gif.png", "GIF")
    result = cpu.result("eval", classifier(), *folders, "--skip-unreadable")
    assert counts(result) == [11, 10, 11]
    reasons = {Path(row["name"]).name: row["reason"] for row in result["accuracy"]["skipped"]}
    assert list(reasons) == ["cut.jpg", "cut.png", "empty.jpg", "gif.png"]
    assert "damaged JPEG" in reasons["cut.jpg"]
    assert "4 of 15 images could not be read" in result["warnings"][0]


@pytest.mark.parametrize(
    "text",
    [
        "red 0\nblue 2\ngreen 1\n",
        "index;name\r\n2;blue\r\n0;red\r\n1;green\r\n;\r\n",
        "# colours\n0: red\n1: green\n2: blue",
        '{"blue": 2, "red": 0, "green": 1, "unused": 1}',
        '{"0": ["red", "apple"], "2": ["blue", "sky"], "1": ["green", "lime"]}',
        '{"id2label": {"0": "red, apple", "1": "green", "2": "blue"}}',
        '["red", "green", "blue"]',
        CLASSES,
    ],
)
def test_a_class_map_in_its_usual_forms(cpu, folders, text):
    Path("map").write_text(text, encoding="utf-8-sig")
    assert counts(cpu.result("eval", classifier(), "--data", "set", "--class-map", "map")) == [
        10,
        9,
        10,
    ]


@pytest.mark.parametrize(
    "text",
    [
        "a 1.png 0\nb.png 1\nc.png 2\nd.png 0\nabsent.png 1\n",
        'Labels\n\nfile,label\n"a 1.png","0"\nd.png,0.0\nb.png,1\nc.png, 2\n,\n',
        "0\tval\\a 1.png\n1\tval\\b.png\n2\tval\\c.png\n0\tval\\d.png\n",
        "a 1;0\nb;1\nc;2\nd;0",
        "index,label,file\n1,0,a 1.png\n2,1,b.png\n3,2,\x1b[32mc.png\x1b[0m\n4,0,d.png\n",
        "label\n0\n1\n2\n0\n",
    ],
)
def test_a_flat_folder_takes_a_list_of_labels(cpu, flat, text):
    Path("list").write_text(text, encoding="utf-16")
    assert counts(cpu.result("eval", classifier(), *flat)) == [4, 3, 4]


def test_a_list_may_name_its_classes(cpu, flat):
    Path("list").write_text("a 1.png,red\nb.png,green\nc.png,blue\nd.png,red\n")
    Path("map").write_text(CLASSES)
    assert counts(cpu.result("eval", classifier(), *flat, "--class-map", "map")) == [4, 3, 4]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a 1.png 0\nb.png 1\n", 'no label for 2 images, such as "c.png"'),
        ("a 1.png 1\nb.png 2\nc.png 3\nd.png 1\n", "--label-offset"),
        ("b.png 1\nb.png 2\n", "line 2"),
        ("b.png,1,7\nc.png,2,7\n", "3 columns"),
        ("0\n1\n", "an index for each of the 4"),
    ],
)
def test_a_list_that_does_not_fit_is_refused(cpu, flat, text, message):
    Path("list").write_text(text)
    assert message in cpu.error("eval", classifier(), *flat)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name\n" + CLASSES, "has 4 classes, and the model has 3"),
        ("red\ngreen\nblu\n", 'no class "blue"'),
        ("red\nblue\nblue\n", "both class 1 and class 2"),
        ("blue 2\nred 0\ngreen 1\n", "--class-map"),
    ],
)
def test_classes_that_do_not_fit_are_refused(cpu, folders, text, message):
    Path("classes.txt").write_text(text)
    assert message in cpu.error("eval", classifier(), *folders)


def test_folders_are_numbered_in_order_only_if_all_are_there(cpu, folders):
    sorted_classes = classifier(weights=np.eye(3, dtype="f")[::-1])
    assert counts(cpu.result("eval", sorted_classes, "--data", "set")) == [10, 9, 10]
    wider = classifier(weights=np.eye(3, 7, dtype="f"))
    assert "the data have 3 classes" in cpu.error("eval", wider, "--data", "set")


def test_a_background_class_needs_the_offset(cpu, folders):
    model = classifier(weights=np.eye(3, 4, 1, dtype="f"))
    assert "--label-offset 1" in cpu.error("eval", model, *folders)
    assert counts(cpu.result("eval", model, *folders, "--label-offset", 1)) == [10, 9, 10]


def test_scores_that_are_nan_count_as_wrong(cpu, folders):
    result = cpu.result("eval", classifier(weights=np.full((3, 3), np.nan, "f")), *folders)
    assert counts(result) == [10, 0, 0]
    assert "NaN" in result["warnings"][0]


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_arrays_feed_a_model_that_takes_no_images(cpu, save):
    model = save_model(
        "sum.onnx", "(float[n,9] a, float[n,9] b) => (float[n,9] y) { y = Add(a, b) }"
    )
    random = np.random.default_rng(0)
    a, b, labels = (
        random.normal(size=(70, 9)),
        random.normal(size=(70, 9)),
        random.integers(0, 9, 70),
    )
    save("set.npz", a=a, b=b, labels=labels)
    ranks = (np.argsort(-(a + b)) == labels[:, None]).argmax(1)
    assert counts(cpu.result("eval", model, "--data", "set.npz")) == [
        70,
        sum(ranks == 0),
        sum(ranks < 5),
    ]
    assert counts(cpu.result("eval", model, "--data", "set.npz", "--samples", 35))[2] == sum(
        ranks[::2] < 5
    )
    assert "for images" in cpu.error("eval", model, "--data", "set.npz", "--exif")
    save("set.npz", a=a, labels=labels)
    assert 'nothing for the input "b"' in cpu.error("eval", model, "--data", "set.npz")
    save("set.npz", a=a, b=b[1:], labels=labels)
    assert "69 rows" in cpu.error("eval", model, "--data", "set.npz")


def test_imagenette_is_verified_and_kept(cpu):
    Path("other.tgz").write_text("not the archive")
    mirror = {"TRTDYNO_IMAGENETTE_URL": Path("other.tgz").absolute().as_uri()}
    command = (
        "eval",
        classifier(weights=np.eye(3, 1000, 217, dtype="f")),
        "--data",
        "dataset:imagenette",
    )
    assert "SHA-256" in cpu.error(*command, env=mirror)
    assert [path.suffix for path in Path("cache/trtdyno/datasets").iterdir()] == [".lock"]
    paint("cache/trtdyno/datasets/imagenette2-320/val/n02102040/a.png", "red")
    assert counts(cpu.result(*command, env=mirror)) == [1, 1, 1]


def test_ctrl_c_keeps_the_counts_so_far(cpu, folders):
    Image.new("RGB", (3000, 3000), "red").save("large.png")
    for number in range(5000):
        Path(f"set/red/large{number}.png").symlink_to("../../large.png")
    with cpu.start("eval", classifier(), *folders, "--json", "-") as process:
        assert "note:" in process.stderr.readline()
        time.sleep(2)
        process.send_signal(signal.SIGINT)
        (result,) = json.loads(process.communicate()[0])["results"]
    assert (process.returncode, result["status"]) == (130, "interrupted")
    assert 0 < result["accuracy"]["count"] < 5000
