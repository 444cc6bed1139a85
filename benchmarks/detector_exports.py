"""Detectors with random weights, exported by their libraries, with those libraries' decoding."""

# ruff: noqa: ANN401
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import onnx

torch = import_module("torch")
SIDE = 320


@dataclass
class Export:
    path: Path
    decoder: str | None
    """None where the model has to tell."""
    decode: Callable[[list[Any], Any], Any]
    """From the outputs and the geometry to rows of corners in the image, a score and a class."""
    gives_ids: bool = False
    preprocessing: dict[str, Any] = field(default_factory=dict)
    """For a run without the decoder."""

    @property
    def outputs(self) -> list[str]:
        return [output.name for output in onnx.load(self.path).graph.output]


def read_photos(folder: Path) -> Any:
    images, vision = import_module("PIL.Image"), import_module("torchvision.transforms.functional")
    pad = partial(import_module("PIL.ImageOps").pad, size=(SIDE, SIDE), color=(114, 114, 114))
    return torch.stack(
        [vision.to_tensor(pad(images.open(path))) for path in sorted(folder.iterdir())[:16]]
    )


def settled(model: Any, photos: Any) -> Any:
    """With untrained statistics, signals die out and every score is the same."""
    for layer in model.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1
            layer.weight.data.fill_(0.3)
            layer.train()
        else:
            layer.training = False
    with torch.no_grad():
        model(photos)
    return model.eval()


def sizes(geometry: Any) -> tuple[tuple[int, int], tuple[int, int]]:
    return (geometry.input_height, geometry.input_width), (geometry.height, geometry.width)


def ultralytics(name: str, photos: Any, **options: Any) -> Export:
    library = import_module("ultralytics")
    model = (library.RTDETR if "rtdetr" in name else library.YOLO)(f"{name}.yaml")
    settled(model.model, photos)
    for key, bias in model.model.model[-1].named_parameters():
        if "cv3" in key and key.endswith(".2.bias"):
            bias.data += 4
    path = Path(model.export(format="onnx", imgsz=SIDE, simplify=False, **options))

    def decode(outputs: list[Any], geometry: Any) -> Any:
        taken, image = sizes(geometry)
        if "rtdetr" in name:
            validator = import_module("ultralytics.models.rtdetr").RTDETRValidator(
                args={"imgsz": SIDE, "conf": 0.0}
            )
            (found,) = validator.postprocess(outputs[0])
            corners = found["bboxes"] * torch.tensor(image[::-1] * 2) / SIDE
            return torch.column_stack([corners, found["conf"], found["cls"]])
        suppress = import_module("ultralytics.utils.nms").non_max_suppression
        (rows,) = suppress(outputs[0], 0.001, 0.7, multi_label=True, nc=80, max_time_img=60)
        import_module("ultralytics.utils.ops").scale_boxes(taken, rows[:, :4], image)
        return rows[:, :6]

    return Export(path, None, decode)


def yolov5(photos: Any) -> Export:
    general, library = import_module("yolov5.utils.general"), import_module("yolov5.models.yolo")
    model = settled(
        library.DetectionModel(Path(str(library.__file__)).with_name("yolov5n.yaml")), photos
    )
    model.model[-1].export = True
    model.model[-1].m[2].bias.data += 2
    torch.onnx.export(model, torch.zeros(1, 3, SIDE, SIDE), "m.onnx", dynamo=False)

    def decode(outputs: list[Any], geometry: Any) -> Any:
        (rows,) = general.non_max_suppression(outputs[0], 0.001, 0.6, multi_label=True)
        taken, image = sizes(geometry)
        general.scale_boxes(taken, rows[:, :4], image)
        return rows

    return Export(Path("m.onnx"), "yolov5", decode, preprocessing={"preprocess": "letterbox"})


def torchvision(name: str, photos: Any) -> Export:
    make = getattr(import_module("torchvision.models.detection"), name)
    model = settled(
        make(weights=None, weights_backbone=None, score_thresh=0.001, box_score_thresh=0.001),
        photos,
    )
    free = {"input_names": ["image"], "dynamic_axes": {"image": {1: "h", 2: "w"}}}
    torch.onnx.export(model, ([torch.rand(3, 300, 400)],), "m.onnx", dynamo=False, **free)

    def decode(outputs: list[Any], _: Any) -> Any:
        boxes, scores, labels = sorted(
            outputs, key=lambda one: (-one.dim(), not one.is_floating_point())
        )
        return torch.column_stack([boxes, scores, labels])

    return Export(Path("m.onnx"), "nms", decode, True, {"preprocess": "own-size"})


def export_detr(model: Any, folder: Path, *, free_size: bool) -> Path:
    class Outputs(torch.nn.Module):  # type: ignore[name-defined,misc]
        def __init__(self) -> None:
            super().__init__()
            self.model = model

        def forward(self, pixels: Any) -> Any:
            outputs = self.model(pixels)
            return outputs.logits, outputs.pred_boxes

    model.config.save_pretrained(folder)
    names = {"input_names": ["pixel_values"], "output_names": ["logits", "pred_boxes"]}
    axes = {"pixel_values": {2: "h", 3: "w"}} if free_size else None
    example = torch.rand(1, 3, 448, 448)
    torch.onnx.export(
        Outputs().eval(),
        example,
        folder / "m.onnx",
        dynamo=not free_size,
        dynamic_axes=axes,
        **names,
    )
    return folder / "m.onnx"


def transformers(name: str, classes: int, _photos: Any) -> Export:
    library = import_module("transformers")
    config = getattr(library, f"{name}Config")(num_labels=classes, attn_implementation="eager")
    model = getattr(library, f"{name}ForObjectDetection")(config).eval()
    for parameter in model.parameters():
        parameter.data += 0.02 * torch.randn_like(parameter)
    processor = getattr(library, f"{name}ImageProcessor")()
    processor.save_pretrained(".")

    def decode(outputs: list[Any], geometry: Any) -> Any:
        both = SimpleNamespace(logits=outputs[0], pred_boxes=outputs[1])
        (found,) = processor.post_process_object_detection(both, 0, [sizes(geometry)[1]])
        return torch.column_stack([found[key] for key in ("boxes", "scores", "labels")])

    path = export_detr(model, Path(), free_size=False)
    return Export(path, "rf-detr" if name == "RfDetr" else None, decode, classes == 91)


EXPORTS: dict[str, Callable[[Any], Export]] = {
    "yolov5n": yolov5,
    **{
        name: partial(ultralytics, name)
        for name in ("yolov8n", "yolo11n", "yolo11n-seg", "rtdetr-l")
    },
    **{name: partial(ultralytics, name, nms=False) for name in ("yolov10n", "yolo26n")},
    "yolov8n-nms": partial(ultralytics, "yolov8n", nms=True, conf=0.001),
    "ssdlite": partial(torchvision, "ssdlite320_mobilenet_v3_large"),
    "faster-rcnn": partial(torchvision, "fasterrcnn_mobilenet_v3_large_320_fpn"),
    "rt-detr": partial(transformers, "RTDetr", 80),
    "rf-detr": partial(transformers, "RfDetr", 91),
}
