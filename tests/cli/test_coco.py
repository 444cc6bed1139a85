"""Files of COCO results, against pycocotools."""

import json
from pathlib import Path

import numpy as np
import pytest
from detections import by_pycocotools, random_set, twelve, write_json
from support import shared_data


def score(program, labels, found, *options):
    files = (write_json("found.json", found), "--labels", write_json("labels.json", labels))
    return program.result("eval", *files, *options)


@pytest.mark.parametrize(("kind", "ap"), [("bbox", 0.504581), ("segm", 0.319545)])
def test_cocos_own_examples_give_its_figures(native, kind, ap):
    folder = shared_data("coco-map-check")
    labels = json.loads((folder / "instances_val2014_100.json").read_text())
    found = json.loads(next(folder.glob(f"*fake{kind}100_results.json")).read_text())
    figures = twelve(score(native, labels, found))
    assert figures[0] == pytest.approx(ap, abs=1e-6)
    assert figures == pytest.approx(by_pycocotools(labels, found, kind).stats, abs=1e-12)


def test_random_sets_with_crowds_and_ties_give_the_same_figures(native):
    for seed in range(200):
        labels, found = random_set(seed)
        result, expected = (
            score(native, labels, found, "--per-class"),
            by_pycocotools(labels, found),
        )
        assert twelve(result) == pytest.approx(expected.stats, abs=1e-12), seed
        each = expected.eval["precision"][:, :, :, 0, 2].mean((0, 1))
        assert [one["value"] for one in result["task"]["per_class"]] == pytest.approx(
            each[each >= 0]
        )


def test_random_polygons_cover_the_same_pixels(native):
    masks = pytest.importorskip("pycocotools.mask")
    for seed in range(30):
        random = np.random.default_rng(seed)
        labels, found = random_set(seed)[0], []
        for image in labels["images"]:
            image |= {"width": 12, "height": 9}
        for one in labels["annotations"]:
            one["segmentation"] = random.uniform(-2, 13, (2, 8)).round(seed % 3).tolist()
            # On so few pixels, any that differed would cost the IoU of 0.95.
            mask = masks.merge(masks.frPyObjects(one["segmentation"], 9, 12))
            mask["counts"] = mask["counts"].decode()
            found.append({key: one[key] for key in ("image_id", "category_id")})
            found[-1] |= {"segmentation": mask, "score": random.random()}
        expected = by_pycocotools(labels, found, "segm").stats
        assert twelve(score(native, labels, found)) == pytest.approx(expected, abs=1e-12), seed


def test_no_detections_score_zero_with_a_warning(native):
    result = score(native, random_set(1)[0], [])
    assert result["task"]["value"] == 0
    assert "near zero" in result["warnings"][0]


def test_the_interval_is_that_of_resampling_with_pycocotools(native):
    labels, found = random_set(4)
    random, values = np.random.default_rng(0), []
    for _ in range(150):
        drawn = list(enumerate(random.choice(labels["images"], len(labels["images"]))))

        def copies(items, drawn=drawn):
            own = [
                o | {"image_id": at} for at, i in drawn for o in items if o["image_id"] == i["id"]
            ]
            return [one | {"id": 1 + at} for at, one in enumerate(own)]

        again = {
            "images": [{"id": at} for at, _ in drawn],
            "annotations": copies(labels["annotations"]),
        }
        values.append(by_pycocotools(labels | again, copies(found)).stats[0])
    task = score(native, labels, found)["task"]
    assert 1.8 < (task["interval"][1] - task["value"]) / np.std(values) < 3.2


@pytest.mark.parametrize(
    ("part", "change", "message"),
    [
        ("found", {"category_id": 99}, 'detection 1: "labels.json" has no category with the id 99'),
        ("found", {"image_id": "x"}, 'no image with the id "x"'),
        ("found", {"score": None}, 'a number as its "score"'),
        ("annotations", {"bbox": [1, 2, 3]}, "annotation 1, with the id 1: it needs x, y"),
        ("annotations", {"bbox": [1, 2, 3, 4, 5]}, "it needs x, y"),
        ("annotations", {"bbox": [1, 2, -3, 4]}, "negative size"),
        ("annotations", {"category_id": 99}, "no category with the id 99"),
    ],
)
def test_a_malformed_entry_is_named(native, part, change, message):
    labels, found = random_set(2)
    (found if part == "found" else labels[part])[0].update(change)
    files = (
        write_json("a detector's results.json", found),
        "--labels",
        write_json("labels.json", labels),
    )
    assert message in native.error("eval", *files)


def test_a_file_of_results_takes_no_options_for_a_model(native):
    score(native, *random_set(2))
    command = ("eval", "found.json", "--labels", "labels.json")
    assert "no model runs" in native.error(*command, "--precision", "fp16")
    assert "--nms-iou cannot apply" in native.error(*command, "--nms-iou", 0.5)
    Path("found.json").write_text('[\n{"score": NaN}]')
    assert "line 2" in native.error(*command)
