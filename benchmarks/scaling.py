"""Time and peak memory of whole commands on a usual job, and on one ten times its size."""

import json
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
from harness import Words, make_parser, print_table, run_for_memory

BRIEFLY = ("--warmup=1", "--iterations=12")
OUT = ("-o", "out.onnx")
INT8 = ("--precision=int8", "--calib=calib.npy", *OUT)
UNCHECKED = ("--precision=fp16", "--no-check")
TIMING_ONLY = ("--precision=fp32+int8", "--timing-only")


def chain(layers: int, width: int, samples: int = 8) -> None:
    """Writes model.onnx, with a product, a sum and a ReLU for each layer, and calib.npy.
    free.onnx has a dimension with no default, so that no sample is made for it unchecked."""
    nodes = " ".join(
        f"p{i} = MatMul(x{i}, w{i}) s{i} = Add(p{i}, x{i}) x{i + 1} = Relu(s{i})"
        for i in range(layers)
    )
    model = onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["" : 17]> '
        f"chain (float[n,4,{width}] x0) => (float[n,4,{width}] x{layers}) {{ {nodes} }}"
    )
    random = np.random.default_rng(0)
    for layer in range(layers):
        weights = random.standard_normal((width, width), "f") / np.float32(width * layers)
        model.graph.initializer.append(onnx.numpy_helper.from_array(weights, f"w{layer}"))
    onnx.save(model, "model.onnx")
    model.graph.input[0].type.tensor_type.shape.dim[1].dim_param = "unknown"
    model.graph.output[0].type.tensor_type.shape.dim[1].dim_param = "unknown"
    onnx.save(model, "free.onnx")
    np.save("calib.npy", random.standard_normal((samples, 4, width), "f"))


def rows(job: str, make: Callable[[int], dict[str, Words]], trtdyno: Words) -> list[list[str]]:
    """`make` writes the files for a size of 1 or 10, and gives the commands by name."""
    usual, large = (
        {name: run_for_memory([*trtdyno, *words]) for name, words in make(size).items()}
        for size in (1, 10)
    )
    return [
        [
            job,
            name,
            f"{usual[name][0]:.2f}, {large[name][0]:.2f}",
            f"{usual[name][1] >> 20}, {large[name][1] >> 20}",
        ]
        for name in usual
    ]


def on_a_chain(layers: int, width: int) -> dict[str, Words]:
    chain(layers, width)
    return {
        "`inspect`": ["inspect", "model.onnx"],
        "`convert` to FP16": ["convert", "model.onnx", "--precision=fp16", *OUT],
        "`convert` to INT8": ["convert", "model.onnx", *INT8],
        "`convert` to FP16, no sample run": ["convert", "free.onnx", *UNCHECKED, *OUT],
        "`convert` to INT8, no sample run": ["convert", "model.onnx", *TIMING_ONLY, *OUT],
        "`bench`": ["bench", "model.onnx", *BRIEFLY],
    }


def on_shape_arithmetic(blocks: int) -> dict[str, Words]:
    """Each block's shape is known only once the one before it is simplified."""
    nodes = " ".join(
        f"s{i} = Shape(x{i}) b{i} = Gather(s{i}, zero) w{i} = Gather(s{i}, one) "
        f"h{i} = Div(w{i}, two) t{i} = Concat<axis=0>(b{i}, two, h{i}) r{i} = Reshape(x{i}, t{i}) "
        f"m{i} = Softmax(r{i}) f{i} = Reshape(m{i}, s{i}) i{i} = Identity(f{i}) "
        f"x{i + 1} = Add(i{i}, x{i})"
        for i in range(blocks)
    )
    text = (
        f'<ir_version: 8, opset_import: ["" : 17]> g (float[n,8] x0) => (float[n,8] x{blocks}) '
        f"<int64[1] zero = {{0}}, int64[1] one = {{1}}, int64[1] two = {{2}}> {{ {nodes} }}"
    )
    onnx.save(onnx.parser.parse_model(text), "model.onnx")
    return {"`convert --rewrite all`": ["convert", "model.onnx", "--rewrite=all", *OUT]}


def on_samples(count: int) -> dict[str, Words]:
    chain(16, 512, count)
    return {"`convert` to INT8": ["convert", "model.onnx", *INT8, f"--calib-samples={count}"]}


def on_timings(count: int) -> dict[str, Words]:
    chain(1, 16)
    return {
        "`bench --json`": ["bench", "model.onnx", f"--iterations={count}", "--json=r.json"],
        "`report`": ["report", "r.json", "-o", "r.html"],
    }


def on_keys(count: int) -> dict[str, Words]:
    wide = [dict.fromkeys(range(count), 0)] * 10
    Path("r.json").write_text(json.dumps({"format": 1, "system": {}, "results": [], "wide": wide}))
    return {"`report`": ["report", "r.json", "-o", "r.html"]}


def main() -> None:
    trtdyno = make_parser(__doc__).parse_args().trtdyno
    os.environ["TRTDYNO_BACKEND"] = "ort-cpu"
    jobs: dict[str, Callable[[int], dict[str, Words]]] = {
        "1,200 nodes": lambda size: on_a_chain(400 * size, 16),
        "3,000 nodes of shape arithmetic": lambda size: on_shape_arithmetic(300 * size),
        "100 MiB of weights": lambda size: on_a_chain(25 * size, 1024),
        "256 calibration samples": lambda size: on_samples(256 * size),
        "100,000 timings": lambda size: on_timings(100_000 * size),
        "Ten JSON objects of 6,000 keys": lambda size: on_keys(6000 * size),
    }
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        table = [row for job, make in jobs.items() for row in rows(job, make, trtdyno)]
    print_table([["Usual job", "Command", "Seconds at 1x, 10x", "MiB at 1x, 10x"], *table])


if __name__ == "__main__":
    main()
