"""A whole `eval` of a YOLOv8 beside a DataLoader, the same model and torchvision's NMS.

Run it with a Python that has torchvision, OpenCV and trtdyno. The model takes 640x640 images in a
batch of 16, and gives [batch, 84, cells]. If it does not exist, Ultralytics exports YOLOv8n there,
with random weights and CANDIDATES scores above the threshold in an image. Our time is the whole
command's, with its scoring; theirs is a pass with the workers started and the model loaded, and
without scoring. TensorRT-RTX compiles kernels as it loads, unless --runtime-cache holds them.
"""

import json
import os
import shutil
import tempfile
import time
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from harness import make_parser, print_table, run_trtdyno

torch = import_module("torch")
SIDE, BATCH, CANDIDATES, THRESHOLD = 640, 16, 5000, 0.001


class Letterboxed:
    def __init__(self, files: list[Path]) -> None:
        self.files = files

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, index: int) -> Any:  # noqa: ANN401
        cv2 = import_module("cv2")
        image = cv2.imread(str(self.files[index]))
        scale = SIDE / max(image.shape)
        image = cv2.resize(image, None, fx=scale, fy=scale)
        spare = [SIDE - side for side in image.shape[:2]]
        margins = [margin for pixels in spare for margin in (pixels // 2, pixels - pixels // 2)]
        padded = cv2.copyMakeBorder(image, *margins, cv2.BORDER_CONSTANT, value=(114, 114, 114))
        return torch.from_numpy(np.ascontiguousarray(padded[..., ::-1].transpose(2, 0, 1)))


def peer_seconds(model: Path, files: list[Path], cache: Path | None) -> float:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    infer = import_module("trtdyno").Inferencer(model, batch=BATCH, runtime_cache=cache).run
    operations = import_module("torchvision.ops")
    workers = {"num_workers": len(os.sched_getaffinity(0)), "persistent_workers": True}
    loader = torch.utils.data.DataLoader(
        Letterboxed(files), BATCH, pin_memory=device == "cuda", **workers
    )
    next(iter(loader))
    start, kept = time.perf_counter(), []
    for batch in loader:
        pixels = batch.to(device, non_blocking=True).float() / 255
        (output,) = infer(pixels if device == "cuda" else pixels.numpy()).values()
        for head in torch.from_dlpack(output):
            labels, cells = torch.where(head[4:] > THRESHOLD)
            scores, order = head[4 + labels, cells].topk(min(len(cells), 30_000))
            boxes = operations.box_convert(head[:4, cells[order]].T, "cxcywh", "xyxy")
            best = operations.batched_nms(boxes, scores, labels[order], 0.7)[:300]
            kept.append(torch.column_stack([boxes[best], scores[best], labels[order][best]]).cpu())
    return time.perf_counter() - start


def export_yolo(images: Path, target: Path) -> None:
    exports: Any = import_module("detector_exports")
    exports.SIDE = SIDE
    photos = exports.read_photos(images)
    model = import_module("ultralytics").YOLO("yolov8n.yaml")
    with torch.no_grad():
        scores = exports.settled(model.model, photos)(photos)[0][:, 4:]
    least = scores.flatten().topk(CANDIDATES * len(photos)).values[-1]
    for key, bias in model.model.model[-1].named_parameters():
        if "cv3" in key and key.endswith(".2.bias"):
            bias.data += torch.logit(torch.tensor(THRESHOLD)) - torch.logit(least)
    shutil.move(model.export(format="onnx", imgsz=SIDE, simplify=False, batch=BATCH), target)


def repeat_set(images: Path, labels: Path, count: int, folder: Path) -> list[Path]:
    truth = json.loads(labels.read_text())
    repeated: dict[str, Any] = {"categories": truth["categories"], "images": [], "annotations": []}
    for at in range(count):
        image = truth["images"][at % len(truth["images"])]
        (folder / f"{at}.jpg").symlink_to((images / image["file_name"]).absolute())
        repeated["images"].append({"id": at, "file_name": f"{at}.jpg"})
        own = (one for one in truth["annotations"] if one["image_id"] == image["id"])
        repeated["annotations"] += [{**one, "image_id": at, "segmentation": None} for one in own]
    (folder / "labels.json").write_text(json.dumps(repeated))
    return [folder / f"{at}.jpg" for at in range(count)]


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("model", type=Path, help="an engine, or ONNX")
    parser.add_argument("images", type=Path)
    parser.add_argument("labels", type=Path, help="COCO's JSON")
    parser.add_argument("--batches", type=int, default=320)
    parser.add_argument("--runtime-cache", type=Path, help="for both; the peer's run fills it")
    arguments = parser.parse_args()
    if not arguments.model.exists():
        export_yolo(arguments.images, arguments.model)
    count = BATCH * arguments.batches
    with tempfile.TemporaryDirectory() as folder:
        files = repeat_set(arguments.images, arguments.labels, count, Path(folder))
        data = ("--data", folder, "--labels", f"{folder}/labels.json", "--batch", str(BATCH))
        cache = [f"--runtime-cache={arguments.runtime_cache}"] if arguments.runtime_cache else []
        theirs = peer_seconds(arguments.model, files, arguments.runtime_cache)
        command = [*arguments.trtdyno, "eval", arguments.model, *data, *cache, "--decode=yolov8"]
        ours = run_trtdyno(command)
    rows = [["", "Seconds", "Images a second", "Ratio"]]
    for name, seconds in (
        ("The DataLoader's pass", theirs),
        ("Our whole command", ours.seconds),
        ("Of that, the pass and scoring", ours.report["results"][0]["wall_ms"]["measure"] / 1000),
    ):
        rows.append([name, f"{seconds:.2f}", f"{count / seconds:.0f}", f"{theirs / seconds:.2f}"])
    print_table(rows)


if __name__ == "__main__":
    main()
