"""The image pipeline of `trtdyno eval` beside torchvision's ImageFolder and DataLoader.

Run it with a Python that has torchvision and onnx. Both use every core that it may. Our time is the
whole command's, on a model that does next to nothing; theirs is a pass with the workers started.
"""

import os
import tempfile
import time
from importlib import import_module
from pathlib import Path
from statistics import median
from typing import Any

import onnx
import onnx.parser
from harness import Words, make_parser, print_table, run_for_memory

MODEL = """<ir_version: 8, opset_import: ["" : 13]>
first_pixels (float[n,3,224,224] x) => (float[n,CLASSES] y) {
    start = Constant <value = int64[1] {0}> ()
    end = Constant <value = int64[1] {CLASSES}> ()
    axis = Constant <value = int64[1] {1}> ()
    flat = Flatten(x)
    y = Slice(flat, start, end, axis)
}"""


def repeat_set(source: Path, target: Path, times: int) -> Path:
    for image in source.glob("*/*"):
        (target / image.parent.name).mkdir(parents=True, exist_ok=True)
        for copy in range(times):
            (target / image.parent.name / f"{copy}_{image.name}").symlink_to(image.absolute())
    return target


def make_loader(folder: Path) -> Any:  # noqa: ANN401
    vision = import_module("torchvision")
    steps = vision.transforms
    normalise = steps.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])
    transform = steps.Compose(
        [steps.Resize(256), steps.CenterCrop(224), steps.ToTensor(), normalise]
    )
    return import_module("torch.utils.data").DataLoader(
        vision.datasets.ImageFolder(folder, transform),
        batch_size=32,
        num_workers=len(os.sched_getaffinity(0)),
        persistent_workers=True,
    )


def their_rate(loader: Any) -> float:  # noqa: ANN401
    start = time.perf_counter()
    return sum(len(labels) for _, labels in loader) / (time.perf_counter() - start)


def compare(command: Words, small: Path, large: Path, runs: int) -> None:
    def ours(folder: Path) -> tuple[float, int]:
        seconds, peak = run_for_memory([*command, "--data", folder])
        return len(list(folder.glob("*/*"))) / seconds, peak

    loader = make_loader(small)
    their_rate(loader)
    pairs = [(ours(small), their_rate(loader)) for _ in range(runs)]
    our, their = median(pair[0][0] for pair in pairs), median(pair[1] for pair in pairs)
    peak, large_peak = median(pair[0][1] for pair in pairs), ours(large)[1]
    print_table(
        [
            [
                "trtdyno, images/s",
                "torchvision, images/s",
                "Ratio",
                "Peak, MiB",
                "At 10x the images",
            ],
            [
                f"{our:.0f}",
                f"{their:.0f}",
                f"{our / their:.1f}x",
                f"{peak / 2**20:.0f}",
                f"{large_peak / peak - 1:+.1%}",
            ],
        ]
    )


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("images", type=Path, help="a folder for each class")
    parser.add_argument("--repeat", type=int, default=4, help="how often a pass reads each image")
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        small = repeat_set(arguments.images, folder / "small", arguments.repeat)
        large = repeat_set(arguments.images, folder / "large", 10 * arguments.repeat)
        classes = str(len(list(small.iterdir())))
        onnx.save(onnx.parser.parse_model(MODEL.replace("CLASSES", classes)), folder / "m.onnx")
        compare(
            [
                *arguments.trtdyno,
                "eval",
                folder / "m.onnx",
                "--backend=ort-cpu",
                "--preprocess=torchvision",
            ],
            small,
            large,
            arguments.runs,
        )


if __name__ == "__main__":
    main()
