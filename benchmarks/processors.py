"""Our pixels beside those of each image processor of transformers that trtdyno knows.

Run it with a Python that has transformers, torch and onnx. Each processor is tried as it saves
itself, with only its name, and with a bare size and a null step.
"""

import json
import tempfile
from importlib import import_module
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
from harness import Words, make_parser, print_table, run

CLASSES = (
    "ViT DeiT Beit Siglip Pvt DINOv3ViT Blip DPT Segformer Perceiver CLIP Bit ConvNext Levit"
    " PoolFormer MobileNetV1 MobileNetV2 MobileViT Detr Yolos ConditionalDetr DeformableDetr RfDetr"
    " RTDetr"
)
MODEL = """<ir_version: 8, opset_import: ["" : 13]>
same (float[1,3,h,w] x) => (float[1,3,h,w] y) { y = Identity(x) }"""


def worst_level(trtdyno: Words, folder: Path, name: str, image: Path) -> float:
    """The largest difference, in 255ths of the values' range."""
    transformers = import_module("transformers")
    kind = getattr(transformers, f"{name}ImageProcessorPil", None)
    processor = (kind or getattr(transformers, f"{name}ImageProcessor")).from_pretrained(folder)
    theirs = np.asarray(processor(import_module("PIL.Image").open(image))["pixel_values"][0])
    files = (folder / "m.onnx", "--input", image, "-o", folder / "y.npy")
    run([*trtdyno, "run", *files, "--backend", "ort-cpu"])
    ours = np.load(folder / "y.npy")[0]
    return (
        float(255 * np.abs(ours - theirs).max() / np.ptp(theirs))
        if ours.shape == theirs.shape
        else np.inf
    )


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("images", type=Path, nargs="+", help="colour photographs")
    arguments = parser.parse_args()
    rows = [["processor", "as saved", "by its name", "with nulls and a bare size"]]
    for name in CLASSES.split():
        rows.append([name])
        named = {"image_processor_type": f"{name}ImageProcessor"}
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            onnx.save(onnx.parser.parse_model(MODEL), folder / "m.onnx")
            getattr(import_module("transformers"), named["image_processor_type"])().save_pretrained(
                folder
            )
            older = {} if name == "RTDetr" else {"size": 192}
            nulls = {} if name in ("Levit", "PoolFormer") else {"do_center_crop": None}
            for config in (None, named, {**named, **older, **nulls}):
                if config:
                    (folder / "preprocessor_config.json").write_text(json.dumps(config))
                levels = [
                    worst_level(arguments.trtdyno, folder, name, image)
                    for image in arguments.images
                ]
                rows[-1].append(f"{max(levels):.2f}")
    print_table(rows)


if __name__ == "__main__":
    main()
