"""Labelled images and a detector's results, drawn at random."""

from typing import Any

import numpy as np

OBJECTS_AN_IMAGE = 7


class Scene:
    """Categories are as uneven as COCO's, and images differ in how hard they are."""

    def __init__(self, seed: int, images: int, categories: int, detections: int) -> None:
        random = self.random = np.random.default_rng(seed)
        self.images, self.categories = images, categories
        shares = 1 / np.arange(1, categories + 1)
        counts = np.minimum(random.geometric(1 / (OBJECTS_AN_IMAGE + 1), images) - 1, detections)
        objects = int(counts.sum())
        numbers = np.arange(images)
        self.image = np.r_[numbers.repeat(counts), numbers.repeat(detections - counts)]
        rows = len(self.image)
        self.category = 1 + random.choice(categories, rows, p=shares / shares.sum())
        sizes = np.exp(random.uniform(2.3, 5.7, (rows, 1)) + random.normal(0, 0.3, (rows, 2)))
        self.boxes = np.c_[random.uniform(0, 400, (rows, 2)), sizes]
        self.crowd = random.random(objects) < 0.01
        hardness = random.uniform(0.03, 0.15, images)[self.image]
        self.errors = random.normal(size=(rows, 4)) * hardness[:, None]
        self.logits = random.normal(-2.5, 1.2, rows)
        self.logits[:objects] += 4.5 - 15 * hardness[:objects]

    def labels(self) -> dict[str, Any]:
        return {
            "info": {},
            "images": [{"id": at, "width": 640, "height": 640} for at in range(self.images)],
            "categories": [{"id": 1 + at, "name": f"c{at}"} for at in range(self.categories)],
            "annotations": [
                {
                    "id": 1 + at,
                    "image_id": int(self.image[at]),
                    "category_id": int(self.category[at]),
                    "bbox": self.boxes[at].round(2).tolist(),
                    "area": round(float(self.boxes[at, 2:].prod()), 2),
                    "iscrowd": int(crowd),
                }
                for at, crowd in enumerate(self.crowd)
            ],
        }

    def results(self, noise: float = 0) -> list[dict[str, Any]]:
        """`noise` is what a lower precision adds, as a share of a box's size."""
        errors = self.errors + self.random.normal(0, noise, self.errors.shape)
        boxes = (self.boxes + errors * np.tile(self.boxes[:, 2:], 2)).round(2)
        logits = self.logits + self.random.normal(0, 10 * noise, self.logits.shape)
        scores = (1 / (1 + np.exp(-logits))).round(5)
        columns = (part.tolist() for part in (self.image, self.category, boxes, scores))
        keys = ("image_id", "category_id", "bbox", "score")
        return [dict(zip(keys, row, strict=True)) for row in zip(*columns, strict=True)]
