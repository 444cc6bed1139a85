"""ModelOpt's quick preset on trtdyno's timings, and `trtdyno tune` beside its result.

Run it in a Python that has nvidia-modelopt[onnx] and trtdyno. `--through trtexec` needs a link
named trtexec on PATH.
"""

import argparse
import math
import sys
import time
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from harness import print_table

AUTOTUNE = "modelopt.onnx.quantization.autotune"


def autotune(model: Path, folder: Path, through: str) -> list[float]:
    """Each trial's latency."""
    workflows: Any = import_module(f"{AUTOTUNE}.workflows")
    measure, latencies = workflows.benchmark_onnx_model, []

    def counting(*arguments: object, **keywords: object) -> float:
        latencies.append(float(measure(*arguments, **keywords)))
        return latencies[-1]

    workflows.benchmark_onnx_model = counting
    sys.argv[1:] = [f"--onnx_path={model}", f"--output_dir={folder}", "--mode=quick"]
    if through == "trtexec":
        sys.argv += ["--use_trtexec", "--trtexec_benchmark_args=--duration=0"]
    else:
        import_module("trtdyno").modelopt.Benchmark(warmup_runs=10, timing_runs=50).install()
    import_module(f"{AUTOTUNE}.__main__").run_autotune()
    return latencies


def calibrate(model: Path, samples: Path, output: Path) -> None:
    """The autotuner's scales are dummies. This gives its Q/DQ the ranges that they see."""
    onnx, trtdyno = import_module("onnx"), import_module("trtdyno")
    proto = onnx.load(model)
    graph = proto.graph
    constants = {tensor.name: tensor for tensor in graph.initializer}
    pairs = [node for node in graph.node if node.op_type.endswith("uantizeLinear")]
    probe = onnx.ModelProto.FromString(proto.SerializeToString())
    for node in probe.graph.node:
        if node.op_type.endswith("uantizeLinear"):
            node.CopyFrom(onnx.helper.make_node("Identity", node.input[:1], node.output))
    probe.graph.ClearField("value_info")
    sites = [node.output[0] for node in pairs if node.op_type == "QuantizeLinear"]
    probe.graph.output.extend(onnx.helper.make_tensor_value_info(site, 1, None) for site in sites)
    inferencer, peaks = trtdyno.Inferencer(probe), dict.fromkeys(sites, 1e-6)
    for sample in np.load(samples):
        values = inferencer.run(sample[None])
        peaks = {site: max(peak, np.abs(values[site]).max()) for site, peak in peaks.items()}
    for node in pairs:
        peak = peaks[node.output[0] if node.op_type == "QuantizeLinear" else node.input[0]]
        old = onnx.numpy_helper.to_array(constants[node.input[1]])
        scale = onnx.numpy_helper.from_array(np.full_like(old, peak / 127), node.input[1])
        constants[node.input[1]].CopyFrom(scale)
    onnx.save(proto, output)


def beside(model: Path, folder: Path, data: Path, calib: Path) -> None:
    trtdyno = import_module("trtdyno")
    calibrate(folder / "optimized_final.onnx", calib, folder / "theirs.onnx")
    tuned = trtdyno.tune(model, folder / "ours", data=data, calib=calib, max_drop=2, max_trials=11)
    pair = (folder / "theirs.onnx", folder / "ours" / "best.onnx")
    speed = trtdyno.compare(*pair, max_time="90s")
    print(tuned, speed, trtdyno.evaluate(model, *pair, data=data), sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--through", choices=["trtexec", "class"], default="class")
    parser.add_argument("--beside", type=Path, nargs=2, metavar=("DATA.npz", "CALIB.npy"))
    arguments = parser.parse_args()
    start = time.perf_counter()
    latencies = autotune(arguments.model, arguments.folder, arguments.through)
    finite = sum(map(math.isfinite, latencies))
    figures = [len(latencies), finite, round(time.perf_counter() - start)]
    print_table([["Trials", "Finite", "Seconds"], [*map(str, figures)]])
    if arguments.beside:
        beside(arguments.model, arguments.folder, *arguments.beside)


if __name__ == "__main__":
    main()
