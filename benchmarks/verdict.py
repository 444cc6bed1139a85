"""`trtdyno check` against each task's own metric, on sound conversions and on planted faults.

The metric is of the whole set, by ONNX Runtime. `check` and Polygraphy see 32 samples of it.
"""

import contextlib
import functools
import io
import json
import subprocess
import tempfile
import zlib
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import labelled_tasks
import numpy as np
import onnx
from harness import Words, make_parser, print_table
from labelled_tasks import Array, Task
from planted_faults import FAULTS, NoPlace, Patient

CHECKED = 32
HARMLESS, RUINED = 0.5, 3
CONVERSIONS = {
    "fp16": ["--precision=fp16"],
    "bf16": ["--precision=bf16"],
    "fp8": ["--precision=fp32+fp8"],
    "int8": ["--precision=fp32+int8"],
    **{
        f"int8 by {method}": ["--precision=fp32+int8", f"--calib-method={method}"]
        for method in ("minmax", "entropy", "percentile")
    },
}


@dataclass
class Outcome:
    task: str
    variant: str
    planted: bool
    loss: float
    ours: bool
    polygraphy: bool


def round_in_fp32(model: onnx.ModelProto) -> onnx.ModelProto:
    """ONNX Runtime has no BF16 kernels for a CPU, so each result is rounded after an FP32 one."""
    bf16, fp32 = onnx.TensorProto.BFLOAT16, onnx.TensorProto.FLOAT
    graph = model.graph
    narrow = {v.name for v in graph.value_info if v.type.tensor_type.elem_type == bf16}
    if not narrow:
        return model
    attributes = [attribute for node in graph.node for attribute in node.attribute]
    for tensor in [*graph.initializer, *(attribute.t for attribute in attributes)]:
        if tensor.data_type == bf16:
            wide = onnx.numpy_helper.to_array(tensor).astype("f")
            tensor.CopyFrom(onnx.numpy_helper.from_array(wide, tensor.name))
    for attribute in attributes:
        if attribute.name == "to" and attribute.i == bf16:
            attribute.i = fp32
    nodes = []
    for node in graph.node:
        nodes.append(node)
        for name in narrow.intersection(node.output):
            node.output[list(node.output).index(name)] = f"{name}/exact"
            nodes.append(onnx.helper.make_node("Cast", [f"{name}/exact"], [f"{name}/16"], to=bf16))
            nodes.append(onnx.helper.make_node("Cast", [f"{name}/16"], [name], to=fp32))
    graph.CopyFrom(onnx.helper.make_graph(nodes, "g", graph.input, graph.output, graph.initializer))
    return model


def infer(model: onnx.ModelProto, inputs: dict[str, Array]) -> Array:
    """The last output, for every sample."""
    runtime = import_module("onnxruntime")
    runtime.set_default_logger_severity(4)
    options = runtime.SessionOptions()
    options.add_session_config_entry("session.disable_quant_qdq", "1")
    options.add_session_config_entry(
        "optimization.disable_specified_optimizers", "ReluQuantRewrite;ClipQuantRewrite"
    )
    session = runtime.InferenceSession(model.SerializeToString(), options)
    batch = 1 if session.get_inputs()[0].shape[0] == 1 else 8
    parts = [
        session.run(None, {name: rows[at : at + batch] for name, rows in inputs.items()})[-1]
        for at in range(0, len(next(iter(inputs.values()))), batch)
    ]
    return np.concatenate(parts)


def polygraphy_passes(outputs: Array, expected: Array) -> bool:
    comparator = import_module("polygraphy.comparator")
    logger = import_module("polygraphy.logger").G_LOGGER
    logger.module_severity = logger.CRITICAL
    sides = (comparator.IterationResult({"y": array}) for array in (outputs, expected))
    return bool(comparator.CompareFunc.simple()(*sides)["y"])


class Trial:
    """One task's variants."""

    def __init__(self, task: Task, trtdyno: Words, folder: Path) -> None:
        self.task, self.trtdyno, self.folder = task, trtdyno, folder
        self.original = onnx.load(task.model)
        self.expected = infer(self.original, task.inputs)
        self.score = task.metric(self.expected)
        self.places = np.arange(CHECKED) * len(self.expected) // CHECKED
        self.checked = {name: rows[self.places] for name, rows in task.inputs.items()}
        for name, arrays in (("data", self.checked), ("calib", task.calibration)):
            np.savez(folder / f"{name}.npz", allow_pickle=False, **arrays)

    def call(self, *words: str | Path) -> int:
        done = subprocess.run([*self.trtdyno, *words], capture_output=True, text=True, check=False)
        if done.returncode > 1:
            raise RuntimeError(done.stderr)
        return done.returncode

    def convert(self, options: list[str]) -> onnx.ModelProto:
        path, calib = self.folder / "converted.onnx", self.folder / "calib.npz"
        self.call("convert", self.task.model, *options, "--no-check", "--calib", calib, "-o", path)
        return onnx.shape_inference.infer_shapes(onnx.load(path))

    def observe(self, sound: onnx.ModelProto, value: str) -> Array:
        model = onnx.ModelProto()
        model.CopyFrom(sound)
        cast = onnx.helper.make_node("Cast", [value], ["observed"], to=onnx.TensorProto.FLOAT)
        model.graph.node.append(cast)
        model.graph.output.add().name = "observed"
        return infer(model, self.checked)

    def judge(self, variant: str, model: onnx.ModelProto, planted: bool) -> Outcome:
        path = self.folder / "variant.onnx"
        onnx.save(model, path)
        outputs = infer(round_in_fp32(onnx.load(path)), self.task.inputs)
        data = ("--data", self.folder / "data.npz", "--backend=ort-cpu")
        return Outcome(
            self.task.name,
            variant,
            planted,
            self.score - self.task.metric(outputs),
            self.call("check", path, "--against", self.task.model, *data) == 0,
            polygraphy_passes(outputs[self.places], self.expected[self.places]),
        )

    def plant(self, base: str, sound: onnx.ModelProto, seed: int) -> Iterator[Outcome]:
        layers = [node for node in self.original.graph.node if node.op_type in ("Conv", "MatMul")]
        observe = functools.partial(self.observe, sound)
        for name, plant in FAULTS.items():
            model = onnx.ModelProto()
            model.CopyFrom(sound)
            random = np.random.default_rng([seed, zlib.crc32(f"{base} {name}".encode())])
            with contextlib.suppress(NoPlace):
                plant(Patient(model, random, [node.output[0] for node in layers], observe))
                yield self.judge(f"{base}, {name}", model, True)

    def outcomes(self, seed: int) -> Iterator[Outcome]:
        """Faults go into FP16 and INT8, unless that is ruined already."""
        for name, options in CONVERSIONS.items():
            model = self.convert(options)
            yield (outcome := self.judge(name, model, False))
            if name in ("fp16", "int8") and outcome.loss <= RUINED:
                yield from self.plant(name, model, seed)


def summarise(outcomes: list[Outcome]) -> None:
    groups: dict[str, tuple[bool, Any]] = {
        f"Lose more than {RUINED} points: failed": (False, lambda one: one.loss > RUINED),
        f"Lose less than {HARMLESS}: passed": (True, lambda one: one.loss < HARMLESS),
        "Of those, with no fault": (True, lambda one: one.loss < HARMLESS and not one.planted),
    }
    rows = [["Variants", "trtdyno", "Polygraphy"]]
    for label, (right, belongs) in groups.items():
        verdicts = [(one.ours, one.polygraphy) for one in outcomes if belongs(one)]
        counts = [sum(pair[side] == right for pair in verdicts) for side in (0, 1)]
        rows.append([label, *(f"{count} of {len(verdicts)}" for count in counts)])
    print_table(rows)


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("data", type=Path, help="the folder of labelled sets and models")
    parser.add_argument("--seed", type=int, default=0, help="of the faults' places")
    arguments = parser.parse_args()
    outcomes = []
    for make in (labelled_tasks.classifier, labelled_tasks.detector, labelled_tasks.text_encoder):
        with tempfile.TemporaryDirectory() as folder, np.errstate(all="ignore"):
            # pycocotools prints its progress.
            with contextlib.redirect_stdout(io.StringIO()):
                trial = Trial(make(arguments.data), arguments.trtdyno, Path(folder))
                found = list(trial.outcomes(arguments.seed))
            print(*(json.dumps(asdict(outcome)) for outcome in found), sep="\n", flush=True)
            outcomes += found
    summarise(outcomes)


if __name__ == "__main__":
    main()
