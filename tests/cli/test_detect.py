"""Detectors from their outputs to AP."""

import json
from pathlib import Path

import numpy as np
import pytest
from detections import by_pycocotools, fixed_detector, labelled_images, twelve, write_json
from support import save_model, shared_data

# In an image of 128x64, for an input of 64x64.
DOG = (7, 32, 16, 64, 32)
CORNERS = [16, 24, 48, 40]
CENTRED = [32, 32, 32, 16]


def floats(rows, count=None):
    """A batch of one, filled up with rows of zeros."""
    array = np.array(rows, "f")
    return np.pad(array, [(0, (count or len(array)) - len(array)), (0, 0)])[None]


def yolox():
    head = np.zeros((1, 84, 7), "f")
    head[0, 64 + 4 + 1] = [1, 0, np.log(2), 0, 0.9, 0.1, 1]
    return {"y": head}


def picked(label, dtype):
    return {
        "boxes": floats([CORNERS], 3),
        "scores": floats([[0.9, 0.95, 0]])[0],
        "labels": np.array([[label, 0, 0]], dtype),
    }


HALVES = floats([[0.5, 0.5, 0.5, 0.5]])
YOLOV8 = {"y": floats([[*CENTRED, 0, 0.9], [33, 32, 32, 16, 0, 0.8]], 20).swapaxes(1, 2).copy()}
HEADS = {
    "yolov5": ("yolov5", {"y": floats([[*CENTRED, 0.9, 0, 1]], 20)}),
    "yolov8": ("yolov8", YOLOV8),
    "yolov8 transposed": ("yolov8", {"y": YOLOV8["y"].swapaxes(1, 2).copy()}),
    "yolox": ("yolox", yolox()),
    "end-to-end": ("end-to-end", {"y": floats([[*CORNERS, 0.9, 1]], 5)}),
    "detr": ("detr", {"logits": floats([[-9, np.log(9), 0]]), "pred_boxes": HALVES}),
    "rt-detr": ("detr", {"logits": floats([[-999, np.log(9)]]), "pred_boxes": HALVES}),
    "rf-detr": ("detr", {"dets": HALVES, "labels": floats([[-999, np.log(9)]])}),
    "ultralytics rt-detr": ("detr", {"y": floats([[0.5, 0.5, 0.5, 0.5, 0.9, 1]])}),
    "efficient-nms": ("nms", {"num_dets": np.array([[1]], "i"), **picked(1, "i")}),
    "torchvision": (
        "nms",
        {"a": floats([[16, 16, 48, 48]])[0], "b": np.array([7]), "c": np.array([0.9], "f")},
    ),
    "yolov7": ("nms", {"y": floats([[0, *CORNERS, 1, 0.9]])[0]}),
}


@pytest.mark.parametrize("head", HEADS)
def test_each_head_gives_the_box_in_the_images_pixels(cpu, head):
    decoder, outputs = HEADS[head]
    data = labelled_images([DOG])
    result = cpu.result(
        "eval", fixed_detector(outputs), *data, "--decode", decoder, "--predictions", "p.json"
    )
    found = json.loads(Path("p.json").read_text())
    assert [(one["image_id"], one["category_id"]) for one in found] == [(0, 7), (1, 7)]
    assert [*found[0]["bbox"], found[0]["score"]] == pytest.approx([*DOG[1:], 0.9], abs=1e-3)
    assert (result["task"]["name"], result["task"]["value"]) == ("detect", pytest.approx(1))


def test_thresholds_replace_the_decoders_own(cpu):
    command = ("eval", fixed_detector(YOLOV8), *labelled_images([DOG]), "--decode", "yolov8")

    def count(*options):
        return len(json.loads(cpu(*command, *options, "--predictions", "-").stdout))

    assert [count(), count("--nms-iou", 0.99), count("--min-score", 0.95)] == [2, 4, 0]
    assert count("--nms-iou", 0.99, "--max-detections", 1) == 2
    assert "--pooling cannot apply" in cpu.error(*command, "--pooling", "mean")
    assert "crops it" in cpu.error(*command, "--preprocess", "torchvision")
    assert "Its outputs are" in cpu.error(*command[:-1], "yolox")


def test_ultralytics_metadata_tells_the_task_the_head_and_the_classes(cpu):
    told = {"task": "detect", "imgsz": "[64, 64]", "names": "{0: 'cat', 1: 'Dog'}"}
    data = labelled_images([(2, *DOG[1:])], categories=((2, "dog"), (5, "cat"), (6, "eel")))
    assert cpu.result("eval", fixed_detector(YOLOV8, **told), *data)["task"]["value"] == 1
    told["names"] = "{0: 'cat', 1: 'hound'}"
    assert 'no class called "dog"' in cpu.error("eval", fixed_detector(YOLOV8, **told), *data)
    Path("map").write_text("cat 0\ndog 1\n")
    assert cpu.result("eval", "detector.onnx", *data, "--class-map", "map")["task"]["value"] == 1


def test_an_engine_keeps_ultralytics_metadata(rtx):
    model = fixed_detector(YOLOV8, task="detect", imgsz="[64, 64]", head="Detect")
    rtx("build", model, "-o", "a.engine")
    assert (
        json.loads(Path("a.engine.json").read_text())["provenance"]["ultralytics"]["head"]
        == "Detect"
    )


@pytest.mark.parametrize(("classes", "dog"), [(80, 16), (91, 18)])
def test_cocos_usual_numberings_serve_a_part_of_its_categories(cpu, classes, dog):
    head = floats([[*CENTRED, *np.eye(classes)[dog]]], 200).swapaxes(1, 2).copy()
    data = labelled_images([(2, *DOG[1:])], categories=((1, "cat"), (2, "dog")))
    result = cpu.result("eval", fixed_detector({"y": head}), *data, "--decode", "yolov8")
    assert result["task"]["value"] == 1


def test_classes_that_fit_no_numbering_or_two_are_refused(cpu, trtdyno):
    data = labelled_images([(2, *DOG[1:])], categories=((1, "a"), (2, "b"), (4, "c")))
    error = cpu.error("eval", fixed_detector(YOLOV8), *data, "--decode", "yolov8")
    assert "the model has 2 classes" in error
    with pytest.raises(trtdyno.InputError, match="ambiguous"):
        trtdyno.evaluate(
            "detector.onnx",
            data="images",
            labels="instances.json",
            backend="ort-cpu",
            preprocess="letterbox",
            decode=lambda _: [[*CORNERS, 0.9, 1]],
        )


def test_images_that_do_not_fit_their_labels_are_named(cpu):
    command = ("eval", fixed_detector(YOLOV8), *labelled_images([DOG]), "--decode", "yolov8")
    labels = json.loads(Path("instances.json").read_text())
    labels["images"][1]["width"] = 100
    write_json("instances.json", labels)
    assert '"1.png", with the id 1, a width and a height of 100' in cpu.error(*command)
    Path("images/1.png").unlink()
    assert '"1.png", with the id 1, which is not in' in cpu.error(*command)


@pytest.fixture
def yolo_set():
    labelled_images([], count=3)
    Path("labels").mkdir()
    Path("labels/0.txt").write_text("1 0.5 0.5 0.5 0.5\r\n\r\n")
    Path("labels/1.txt").write_text("1 0.25 0.25 0.75 0.25 0.5 0.75")
    Path("data.yaml").write_text("path: .\nval: images\nnames:\n  0: cat\n  1: dog\n")
    return ("eval", fixed_detector(YOLOV8), "--data", "data.yaml", "--decode", "yolov8")


def test_a_yolo_set_counts_its_image_with_no_object(cpu, yolo_set):
    Path("labels/0.txt").rename("labels/2.txt")
    task = cpu.result(*yolo_set, "--predictions", "p.json")["task"]
    assert (task["count"], task["value"]) == (3, pytest.approx(2 / 3))
    assert cpu.result("eval", "p.json", "--data", "data.yaml")["task"]["values"] == task["values"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("2 .5 .5 .5 .5", "the class 2"),
        ("1 64 32 64 32", "from 0 to 1"),
        ("1 .5 .5 .5", "4 numbers"),
        ("1 0,5 0,5 0,5 0,5", "no number"),
    ],
)
def test_a_malformed_yolo_label_names_its_line(cpu, yolo_set, line, message):
    Path("labels/1.txt").write_text(f"\n{line}\n")
    error = cpu.error(*yolo_set)
    assert "line 2 of" in error
    assert 'labels/1.txt"' in error
    assert message in error


def test_the_page_draws_where_two_models_differ_and_the_json_holds_no_picture(cpu):
    data = labelled_images([DOG], categories=((3, "cat"), (7, "<b>dog")))
    moved = fixed_detector({"y": YOLOV8["y"] * np.float32(0.9)}, "moved.onnx")
    command = ("eval", fixed_detector(YOLOV8), moved, *data, "--decode", "yolov8")
    document = cpu.json(*command, "--html", "r.html", "--max-drop", 1, status=1)
    (comparison,) = document["task_comparisons"]
    assert comparison["difference"] < -0.3
    assert "jpeg" not in comparison["most_different"][0]
    page = Path("r.html").read_text()
    for part in ("Precision and recall", "data:image/jpeg", "<rect class=old", "<rect class=new"):
        assert part in page
    assert "<b>dog" not in page


def test_outputs_that_are_nan_are_warned_of(cpu):
    model = fixed_detector({"y": YOLOV8["y"] * np.nan})
    result = cpu.result("eval", model, *labelled_images([DOG]), "--decode", "yolov8")
    assert {"outputs-not-finite", "ap-near-zero"} <= {one["code"] for one in result["diagnostics"]}


def test_tune_holds_a_detector_to_points_of_ap(cpu):
    graph = """(float[1,3,64,64] x) => (float[1,6,64] y) {
        c = Conv <strides = [8, 8]> (x, w)
        r = Reshape(c, shape)
        y = Add(r, head)
    }"""
    head = np.pad(YOLOV8["y"], [(0, 0), (0, 0), (0, 44)])
    weights = {"w": np.full((6, 3, 8, 8), 1e-7, "f"), "shape": np.array([1, 6, 64]), "head": head}
    data = labelled_images([DOG], count=12)
    options = ("--decode", "yolov8", "--calib", "images", "--max-drop", 1, "--max-trials", 3)
    document = cpu.json("tune", save_model("d.onnx", graph, weights), *data, *options, "-o", "out")
    tuning = document["tuning"]
    assert (tuning["metric"], tuning["held_out_samples"], tuning["vouched"]) == (
        "ap_points",
        6,
        tuning["winner"] == "fp32",
    )
    assert tuning["held_out"][tuning["winner"]]["interval"] == [0, 0]
    assert document["results"][0]["task"]["value"] == 1
    assert cpu.result("eval", "out/best.onnx", *data)["task"]["value"] == 1


def test_yolox_nano_gives_the_reference_ap(cpu):
    model, coco = shared_data("detectors/yolox_nano.onnx"), shared_data("coco-val2017")
    data = ("--data", coco / "images", "--labels", coco / "instances.json")
    result = cpu.result("eval", model, *data, "--decode", "yolox", "--predictions", "p.json")
    assert result["task"]["value"] == pytest.approx(0.318504, abs=0.005)
    labels, found = (json.loads(path.read_text()) for path in (data[-1], Path("p.json")))
    assert twelve(result) == pytest.approx(by_pycocotools(labels, found).stats, abs=1e-12)


def test_fastestdet_gives_the_reference_ap_through_a_function(trtdyno):
    model, coco = shared_data("detectors/FastestDet.onnx"), shared_data("coco-val2017")

    def decode(outputs, sample):
        (head,) = outputs["758"]
        centre = (np.mgrid[:22, :22][::-1] + np.tanh(head[1:3])) / 22
        half = 0.5 / (1 + np.exp(-head[3:5]))
        corners = np.concatenate([centre - half, centre + half]) * sample.geometry.input_width
        return corners.reshape(4, -1).T, head[0] ** 0.6 * head[5:].max(0) ** 0.4, head[5:].argmax(0)

    report = trtdyno.evaluate(
        model,
        data=coco / "images",
        labels=coco / "instances.json",
        decode=decode,
        preprocess="stretch",
        channels="bgr",
        min_score=0.001,
        nms_iou=0.45,
        max_detections=100,
        backend="ort-cpu",
        predictions="p.json",
    )
    assert report.results[0].task.values.ap == pytest.approx(0.170330, abs=0.005)
    again = trtdyno.evaluate("p.json", labels=coco / "instances.json")
    assert again.results[0].task.value == report.results[0].task.value
