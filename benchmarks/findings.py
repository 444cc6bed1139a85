"""How much of a model's time `explain` places, and whether its advice gains what it promises.

Each planted case is a slow command line and the one that follows the advice. They need a GPU.
"""

import shlex
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from harness import Words, make_parser, print_table, run_trtdyno

FP16 = "--precision fp16"
HALF_IO = f"{FP16} --convert-io"
# The finding, then the convolutions' channels, side and depth with the options, slow and mended.
PLANTED = (
    ("fp32-layers", ((256, 56, 8), ""), ((256, 56, 8), HALF_IO)),
    ("launch-bound", ((32, 2, 80), f"{FP16} --no-cuda-graph"), ((32, 2, 80), FP16)),
    ("odd-channels", ((130, 56, 8), HALF_IO), ((136, 56, 8), HALF_IO)),
    (
        "reformats",
        ((64, 112, 2), FP16),
        ((64, 112, 2), f"{HALF_IO} --tensor-format x:hwc8,y:hwc8"),
    ),
    (
        "unfused-qdq",
        ((64, 112, 4), "--precision fp16+int8 --precision-method graph --timing-only"),
        ((64, 112, 4), FP16),
    ),
)


def save_chain(path: Path, channels: int, side: int, depth: int) -> None:
    names = ["x", *(f"r{at}" for at in range(1, depth)), "y"]
    nodes = " ".join(
        f"c{at} = Conv<pads=[1,1,1,1]>({names[at]}, w{at})  {names[at + 1]} = Relu(c{at})"
        for at in range(depth)
    )
    port = f"float[32,{channels},{side},{side}]"
    model = onnx.parser.parse_model(
        f'<ir_version: 8, opset_import: ["" : 13]> g ({port} x) => ({port} y) {{ {nodes} }}'
    )
    random = np.random.default_rng(0)
    for at in range(depth):
        weights = random.normal(0, (4.5 * channels) ** -0.5, (channels, channels, 3, 3))
        model.graph.initializer.append(onnx.numpy_helper.from_array(weights.astype("f"), f"w{at}"))
    for node in model.graph.node:
        node.name = node.output[0] + "_node"
    onnx.save(model, path)


def explain(trtdyno: Words, model: Path, options: str) -> dict[str, Any]:
    command = [*trtdyno, "explain", model, "--max-time=1s", *shlex.split(options)]
    return dict(run_trtdyno(command).report["results"][0])


def try_planted(trtdyno: Words, folder: Path) -> None:
    rows = [["Planted", "First finding", "Promised, ms", "Gained, ms"]]
    for kind, *sides in PLANTED:
        results = []
        for sizes, options in sides:
            save_chain(folder / "chain.onnx", *sizes)
            results.append(explain(trtdyno, folder / "chain.onnx", f"{options} --no-check"))
        first = (results[0].get("findings") or [{"kind": "None", "at_stake_ms": 0}])[0]
        slow, mended = (result["latency_ms"]["median"] for result in results)
        rows.append([kind, first["kind"], f"{first['at_stake_ms']:.3f}", f"{slow - mended:.3f}"])
    print_table(rows)


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("models", nargs="*", type=Path)
    parser.add_argument("--options", default="", help="for the models, such as '--batch 32'")
    parser.add_argument("--planted", action="store_true")
    given = parser.parse_args()
    rows = [["Model", "Layers", "Time that is placed"]]
    for model in given.models:
        found = explain(given.trtdyno, model, given.options)["explanation"]
        rows.append([str(model), str(len(found["layers"])), f"{found['attributed_share']:.1%}"])
    print_table(rows)
    if given.planted:
        with tempfile.TemporaryDirectory() as folder:
            try_planted(given.trtdyno, Path(folder))


if __name__ == "__main__":
    main()
