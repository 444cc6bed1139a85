"""Sets of labelled boxes, detectors that give fixed outputs, and pycocotools' figures."""

import contextlib
import copy
import io
import json
from pathlib import Path

import numpy as np
import onnx
import pytest
from PIL import Image
from support import save_model

KEYS = "ap ap50 ap75 ap_small ap_medium ap_large ar1 ar10 ar100 ar_small ar_medium ar_large"


def write_json(path, content):
    Path(path).write_text(json.dumps(content))
    return path


def twelve(result):
    return [result["task"]["values"][key] for key in KEYS.split()]


def by_pycocotools(labels, found, kind="bbox"):
    coco = pytest.importorskip("pycocotools.coco")
    evaluation = pytest.importorskip("pycocotools.cocoeval")
    with contextlib.redirect_stdout(io.StringIO()):
        truth = coco.COCO()
        truth.dataset = {"info": {}, **copy.deepcopy(labels)}
        truth.createIndex()
        scored = evaluation.COCOeval(truth, truth.loadRes(copy.deepcopy(found)), kind)
        scored.evaluate()
        scored.accumulate()
        scored.summarize()
    return scored


def random_set(seed):
    """Coarse boxes and scores, so that IoUs and areas fall on the limits, and scores tie."""
    random = np.random.default_rng(seed)
    images = random.choice(10**6, random.integers(1, 12), replace=False).tolist()
    categories = random.choice(50, random.integers(1, 5), replace=False).tolist()

    def box():
        return (8 * np.r_[random.integers(0, 6, 2), random.integers(1, 16, 2)]).tolist()

    def placed():
        return {
            "image_id": int(random.choice(images)),
            "category_id": int(random.choice(categories)),
        }

    objects = [placed() | {"bbox": box(), "id": 1 + at} for at in range(random.integers(1, 60))]
    found = []
    for at, one in enumerate(objects):
        one["iscrowd"] = int(at > 0 and random.random() < 0.15)
        one["area"] = one["bbox"][2] * one["bbox"][3] * float(random.choice([1, 0.5]))
        for _ in range(random.integers(0, 4)):
            near = (one["bbox"] + 4 * random.integers(-1, 2, 4)).tolist()
            found.append({key: one[key] for key in ("image_id", "category_id")} | {"bbox": near})
    found += [placed() | {"bbox": box()} for _ in range(random.choice([1, 30, 400]))]
    for one in found:
        one["score"] = round(random.random(), 1 + seed % 3)
    labels = {
        "images": [{"id": image, "width": 200, "height": 180} for image in images],
        "categories": [{"id": category, "name": f"kind {category}"} for category in categories],
        "annotations": objects,
    }
    return labels, [found[at] for at in random.permutation(len(found))]


def labelled_images(boxes, categories=((3, "cat"), (7, "dog")), count=2, size=(128, 64)):
    """Each image but a last, empty one holds `boxes`: a category's id, x, y, width and height."""
    Path("images").mkdir(exist_ok=True)
    labels = {"images": [], "annotations": []}
    labels["categories"] = [{"id": number, "name": name} for number, name in categories]
    for image in range(count):
        Image.new("RGB", size, (image, 0, 0)).save(f"images/{image}.png")
        labels["images"].append(
            {"id": image, "file_name": f"{image}.png", "width": size[0], "height": size[1]}
        )
        for category, *box in boxes:
            number = 1 + len(labels["annotations"])
            labels["annotations"].append(
                {"id": number, "image_id": image, "category_id": category, "bbox": box}
            )
    return ("--data", "images", "--labels", write_json("instances.json", labels))


def fixed_detector(outputs, name="detector.onnx", shape="1,3,64,64", **metadata):
    types = {"float32": "float", "int32": "int32", "int64": "int64"}
    ports = ", ".join(
        f"{types[array.dtype.name]}[{','.join(map(str, array.shape))}] {output}"
        for output, array in outputs.items()
    )
    nodes = " ".join(f"{output} = Identity(w_{output})" for output in outputs)
    weights = {f"w_{output}": array for output, array in outputs.items()}
    model = onnx.load(save_model(name, f"(float[{shape}] x) => ({ports}) {{ {nodes} }}", weights))
    onnx.helper.set_model_props(model, metadata)
    onnx.save(model, name)
    return name
