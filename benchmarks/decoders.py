"""Each decoder beside its family's own library, on an export of that library's model.

Run it with a Python that has torch, torchvision, transformers, ultralytics, yolov5, pycocotools
and trtdyno. The models have random weights. Both sides decode the same outputs, and the table says
how many of the library's detections we give too: the same class and score, with each side within
a pixel and a half of the input. With --detr, trained DETR's AP is set beside transformers' own.
"""

import contextlib
import io
import json
import os
import tempfile
from argparse import ArgumentParser
from collections import defaultdict
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from detector_exports import EXPORTS, Export, export_detr, read_photos
from harness import print_table

trtdyno = import_module("trtdyno")
torch = import_module("torch")
IMAGES = 6


def compare(export: Export, images: Path, labels: Path) -> list[str]:
    options: dict[str, Any] = {"data": images, "backend": "ort-cpu", "decode": export.decoder}
    truth = json.loads(labels.read_text())
    truth["images"] = truth["images"][:IMAGES]
    ids = {image["file_name"]: image["id"] for image in truth["images"]}
    truth["annotations"] = [one for one in truth["annotations"] if one["image_id"] in ids.values()]
    Path("labels.json").write_text(json.dumps(truth))
    trtdyno.evaluate(export.path, labels="labels.json", predictions="ours.json", **options)
    ours = defaultdict(list)
    for one in json.loads(Path("ours.json").read_text()):
        x, y, width, height = one["bbox"]
        ours[one["image_id"]].append(
            [x, y, x + width, y + height, one["score"], one["category_id"]]
        )

    categories = sorted(category["id"] for category in truth["categories"])
    totals = np.zeros(3, int)

    def decode(outputs: dict[str, Any], sample: Any) -> list[Any]:  # noqa: ANN401
        tensors = [torch.from_numpy(outputs[name].copy()) for name in export.outputs]
        theirs = export.decode(tensors, sample.geometry).double().numpy()
        if not export.gives_ids:
            theirs[:, 5] = np.take(categories, theirs[:, 5].astype(int))
        theirs = theirs[np.isin(theirs[:, 5], categories)]
        own = np.reshape(ours[ids[sample.name]], (-1, 6))
        slack = np.r_[[1.5 / sample.geometry.scale_x, 1.5 / sample.geometry.scale_y] * 2, 1e-5, 0]
        same = (np.abs(theirs[:, None] - own) <= slack).all(2).any(1).sum()
        totals[:] += [len(theirs), len(own), same]
        return []

    stated = trtdyno.evaluate(export.path, labels="labels.json", **options).results[0]
    options |= {"decode": decode, **export.preprocessing}
    trtdyno.evaluate(export.path, labels="labels.json", **options)
    return [stated.task.method.split(",")[0].removeprefix("decoded by "), *map(str, totals)]


def detr_beside_transformers(images: Path, labels: Path) -> None:
    transformers, name = import_module("transformers"), "facebook/detr-resnet-50"
    model = transformers.DetrForObjectDetection.from_pretrained(name, attn_implementation="eager")
    processor = transformers.AutoImageProcessor.from_pretrained(name)
    processor.save_pretrained("detr")
    path = export_detr(model.eval(), Path("detr"), free_size=True)
    found = []
    for image in json.loads(labels.read_text())["images"]:
        picture = import_module("PIL.Image").open(images / image["file_name"]).convert("RGB")
        with torch.no_grad():
            outputs = model(**processor(picture, return_tensors="pt"))
        (own,) = processor.post_process_object_detection(outputs, 0, [picture.size[::-1]])
        own["boxes"][:, 2:] -= own["boxes"][:, :2]
        for box, score, label in zip(
            *(own[key].tolist() for key in ("boxes", "scores", "labels")), strict=True
        ):
            found.append(
                {"image_id": image["id"], "category_id": label, "bbox": box, "score": score}
            )
    with contextlib.redirect_stdout(io.StringIO()):
        truth = import_module("pycocotools.coco").COCO(labels)
        scored = import_module("pycocotools.cocoeval").COCOeval(truth, truth.loadRes(found), "bbox")
        scored.evaluate()
        scored.accumulate()
        scored.summarize()
    ours = trtdyno.evaluate(path, data=images, labels=labels, backend="ort-cpu").results[0].task
    print(f"DETR's AP: {ours.value:.6f}, and {scored.stats[0]:.6f} by transformers and pycocotools")


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("images", type=lambda text: Path(text).absolute())
    parser.add_argument("labels", type=lambda text: Path(text).absolute(), help="COCO's JSON")
    parser.add_argument("--only", nargs="*", choices=EXPORTS, default=list(EXPORTS))
    parser.add_argument("--detr", action="store_true")
    arguments = parser.parse_args()
    rows = [["model", "decoder", "the library's", "ours", "the same"]]
    for name in arguments.only:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            torch.manual_seed(0)
            rows.append(
                [
                    name,
                    *compare(
                        EXPORTS[name](read_photos(arguments.images)),
                        arguments.images,
                        arguments.labels,
                    ),
                ]
            )
    print_table(rows)
    if arguments.detr:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            detr_beside_transformers(arguments.images, arguments.labels)


if __name__ == "__main__":
    main()
