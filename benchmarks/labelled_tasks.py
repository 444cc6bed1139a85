"""Three real tasks, each with its samples and its own metric in points, by the usual libraries."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
STRIDES = (8, 16, 32)
SIDE = 416


@dataclass
class Task:
    name: str
    model: Path
    inputs: dict[str, Array]
    """A row for each sample."""
    calibration: dict[str, Array]
    metric: Callable[[Array], float]
    """Of the model's one output, for all the samples."""


def _open(path: Path) -> Any:  # noqa: ANN401
    return import_module("PIL.Image").open(path).convert("RGB")


def _centre_crop(path: Path) -> Array:
    image = _open(path)
    size = [int(256 * side / min(image.size)) for side in image.size]
    left, top = (round((side - 224) / 2) for side in size)
    pixels = np.asarray(image.resize(size, 2))[top : top + 224, left : left + 224] / 255
    normal = (pixels - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    return np.asarray(normal.transpose(2, 0, 1), np.float32)


def classifier(data: Path) -> Task:
    """SqueezeNet 1.1's top-1 on 300 images of ImageNet."""
    folder = data / "imagenet-sample"
    classes = [line.split()[0] for line in (folder / "synsets.txt").read_text().splitlines()]
    val, calib = (sorted(folder.glob(f"{part}/*/*")) for part in ("val", "calib"))
    labels = [classes.index(path.parent.name) for path in val]
    return Task(
        "SqueezeNet",
        data / "models" / "squeezenet1_1_fp32.onnx",
        {"input": np.stack([_centre_crop(path) for path in val])},
        {"input": np.stack([_centre_crop(path) for path in calib])},
        lambda logits: 100 * float(np.mean(logits.argmax(1) == labels)),
    )


def _letterbox(path: Path) -> Array:
    image = _open(path)
    width, height = (int(side * SIDE / max(image.size)) for side in image.size)
    canvas = np.full((SIDE, SIDE, 3), 114, np.float32)
    canvas[:height, :width] = np.asarray(image.resize((width, height), 2))[..., ::-1]
    return canvas.transpose(2, 0, 1)


def _suppress(boxes: Array, classes: Array) -> list[int]:
    """The first 100 of boxes in order of score that no better one of their class overlaps."""
    low, high, area = boxes[:, :2], boxes[:, :2] + boxes[:, 2:], boxes[:, 2:].prod(1)
    alive = np.ones(len(boxes), bool)
    kept: list[int] = []
    while alive.any() and len(kept) < 100:
        kept.append(best := int(alive.argmax()))
        common = (np.minimum(high, high[best]) - np.maximum(low, low[best])).clip(0).prod(1)
        alive &= (classes != classes[best]) | (common <= 0.65 * (area + area[best] - common))
        alive[best] = False
    return kept


def _detections(rows: Array, image: dict[str, Any], categories: Array) -> Array:
    """Rows of an image's id, a box, a score and a category, as pycocotools takes them."""
    cells = np.array(
        [(x, y, s) for s in STRIDES for y in range(SIDE // s) for x in range(SIDE // s)]
    )
    unit = cells[:, 2:] * max(image["width"], image["height"]) / SIDE
    sizes = np.exp(rows[:, 2:4].clip(max=20)) * unit
    boxes = np.hstack([(rows[:, :2] + cells[:, :2]) * unit - sizes / 2, sizes])
    scores, classes = rows[:, 4] * rows[:, 5:].max(1), rows[:, 5:].argmax(1)
    order = np.argsort(-scores, kind="stable")
    order = order[scores[order] > 0.001]
    kept = order[_suppress(boxes[order], classes[order])]
    ids = np.full(len(kept), image["id"])
    return np.column_stack([ids, boxes[kept], scores[kept], categories[classes[kept]]])


def detector(data: Path) -> Task:
    """YOLOX-Nano's box AP on 100 images of COCO."""
    folder = data / "coco-val2017"
    truth = import_module("pycocotools.coco").COCO(folder / "instances.json")
    images = truth.dataset["images"]
    categories = np.sort(truth.getCatIds())

    def average_precision(outputs: Array) -> float:
        pairs = zip(outputs, images, strict=True)
        found = np.vstack([_detections(rows, image, categories) for rows, image in pairs])
        if len(found) == 0:
            return 0
        scorer = import_module("pycocotools.cocoeval").COCOeval(truth, truth.loadRes(found), "bbox")
        scorer.params.areaRng, scorer.params.maxDets = scorer.params.areaRng[:1], [100]
        scorer.evaluate()
        scorer.accumulate()
        precision = scorer.eval["precision"]
        return 100 * float(precision[precision >= 0].mean())

    return Task(
        "YOLOX-Nano",
        data / "detectors" / "yolox_nano.onnx",
        {"images": np.stack([_letterbox(folder / "images" / i["file_name"]) for i in images])},
        {"images": np.stack([_letterbox(path) for path in sorted(folder.glob("calib/*"))])},
        average_precision,
    )


def text_encoder(data: Path) -> Task:
    """MiniLM's Spearman correlation on 300 pairs of STS-B, padded to the longest sentence."""
    download = import_module("huggingface_hub").hf_hub_download
    repository = "Xenova/all-MiniLM-L6-v2"
    tokenizer = import_module("tokenizers").Tokenizer.from_file(
        download(repository, "tokenizer.json")
    )
    tokenizer.enable_padding()
    lines = (data / "stsb" / "dev.tsv").read_text(encoding="utf-8").splitlines()[1:]
    rows = [line.split("\t") for line in lines]

    def encode(pairs: list[list[str]]) -> dict[str, Array]:
        encoded = tokenizer.encode_batch([text for pair in pairs for text in pair[:2]])
        ids = np.array([one.ids for one in encoded])
        mask = np.array([one.attention_mask for one in encoded])
        return {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids}

    inputs = encode(rows[::5])

    def spearman(states: Array) -> float:
        pooled = (states * inputs["attention_mask"][..., None]).sum(1)
        pooled /= np.linalg.norm(pooled, axis=1, keepdims=True)
        cosines = np.nan_to_num((pooled[0::2] * pooled[1::2]).sum(1))
        scores = [float(row[2]) for row in rows[::5]]
        return 100 * float(
            np.nan_to_num(import_module("scipy.stats").spearmanr(cosines, scores)[0])
        )

    model = Path(download(repository, "onnx/model.onnx"))
    return Task("MiniLM", model, inputs, encode(rows[1::45]), spearman)
