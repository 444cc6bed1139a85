"""How much of a model's time `explain` places, and whether its advice gains what it promises.

Each planted case is a slow command line and the one that follows the advice. They need a GPU with
strong typing and FP8.
"""

import shlex
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from blocks import WIDTH, Builder, attention
from harness import Words, make_parser, print_table, run_trtdyno

FP16 = "--precision fp16 --no-check"
HALF_IO = f"{FP16} --convert-io"
BATCH = 16


def chain(channels: int, side: int, depth: int) -> onnx.ModelProto:
    names = ["x", *(f"r{at}" for at in range(1, depth)), "y"]
    nodes = " ".join(
        f"c{at} = Conv<pads=[1,1,1,1]>({names[at]}, w{at})  {names[at + 1]} = Relu(c{at})"
        for at in range(depth)
    )
    port = f"float[{BATCH},{channels},{side},{side}]"
    model = onnx.parser.parse_model(
        f'<ir_version: 8, opset_import: ["" : 13]> g ({port} x) => ({port} y) {{ {nodes} }}'
    )
    random = np.random.default_rng(0)
    for at in range(depth):
        weights = random.normal(0, (4.5 * channels) ** -0.5, (channels, channels, 3, 3))
        model.graph.initializer.append(onnx.numpy_helper.from_array(weights.astype("f"), f"w{at}"))
    for node in model.graph.node:
        node.name = node.output[0] + "_node"
    return model


def attention_block() -> onnx.ModelProto:
    add, shape = Builder(set()), [BATCH, 768, WIDTH]
    return add.model(shape, attention(add, "x", shape))


@dataclass
class Planted:
    kind: str
    model: Callable[[], onnx.ModelProto]
    slow: str
    mended: str
    mended_model: Callable[[], onnx.ModelProto] | None = None


PLANTED = (
    Planted("fp32-layers", partial(chain, 128, 64, 6), "", FP16),
    Planted("launch-bound", partial(chain, 32, 6, 60), f"{FP16} --no-cuda-graph", FP16),
    Planted(
        "reformats", partial(chain, 64, 96, 3), FP16, f"{HALF_IO} --tensor-format x:hwc8,y:hwc8"
    ),
    Planted("unfused-attention", attention_block, f"{HALF_IO} --mark-output Softmax14", HALF_IO),
    Planted(
        "odd-channels", partial(chain, 130, 40, 8), HALF_IO, HALF_IO, partial(chain, 136, 40, 8)
    ),
    Planted("odd-channels", partial(chain, 70, 64, 6), HALF_IO, HALF_IO, partial(chain, 72, 64, 6)),
    Planted("unfused-qdq", partial(chain, 64, 80, 6), "--precision fp8 --timing-only", FP16),
    Planted(
        "copy-bound", partial(chain, 64, 80, 6), f"{FP16} --copies", f"{FP16} --copies --streams 3"
    ),
)


def measure(command: Words, options: str) -> dict[str, Any]:
    return dict(
        run_trtdyno([*command, "--max-time=1s", *shlex.split(options)]).report["results"][0]
    )


def ms_for_each(result: dict[str, Any]) -> float:
    overlaps = result["mode"]["load"] == "pipelined"
    return float(
        1000 / result["throughput"]["inferences_per_s"]
        if overlaps
        else result["latency_ms"]["median"]
    )


def try_planted(trtdyno: Words, options: str, path: Path) -> None:
    print_table([["Planted", "First finding", "Promised, ms", "Gained, ms"]])
    for case in PLANTED:
        onnx.save(case.model(), path)
        slow = measure([*trtdyno, "explain", path], f"{case.slow} {options}")
        onnx.save((case.mended_model or case.model)(), path)
        mended = measure([*trtdyno, "bench", path], f"{case.mended} {options}")
        first = (slow.get("findings") or [{"kind": "None", "at_stake_ms": 0}])[0]
        gain = ms_for_each(slow) - ms_for_each(mended)
        print(
            f"| {case.kind} | {first['kind']} | {first['at_stake_ms']:.3f} | {gain:.3f} |",
            flush=True,
        )


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("models", nargs="*", type=Path)
    parser.add_argument("--options", default="", help="more for each command")
    parser.add_argument("--planted", action="store_true")
    given = parser.parse_args()
    rows = [["Model", "Layers", "Time that is placed"]]
    for model in given.models:
        found = measure([*given.trtdyno, "explain", model], given.options)["explanation"]
        rows.append([str(model), str(len(found["layers"])), f"{found['attributed_share']:.1%}"])
    if given.models:
        print_table(rows)
    if given.planted:
        with tempfile.TemporaryDirectory() as folder:
            try_planted(given.trtdyno, given.options, Path(folder) / "planted.onnx")


if __name__ == "__main__":
    main()
