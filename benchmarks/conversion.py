"""trtdyno's conversion and calibration beside ModelOpt's and ONNX Runtime's, on one classifier.

--peer-python has nvidia-modelopt[onnx]. All get the same preprocessed calibration images. The error
is that of the logits on the validation images, with Q/DQ run as written. The model needs a
configuration beside it that tells its preprocessing.
"""

import shutil
import tempfile
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from harness import Words, make_parser, print_table, run, run_for_memory, run_trtdyno

MODELOPT_FP16 = """
import onnx, sys
from modelopt.onnx.autocast import convert_to_mixed_precision
onnx.save(convert_to_mixed_precision(sys.argv[1], keep_io_types=True), sys.argv[2])"""

MODELOPT_INT8 = """
import numpy, sys
from modelopt.onnx.quantization import quantize
quantize(sys.argv[1], "int8", numpy.load(sys.argv[3]), calibration_method=sys.argv[4],
         calibration_eps=["cpu"], output_path=sys.argv[2])"""

# It quantises the operators that trtdyno does in a convolutional network.
ORT_INT8 = """
import numpy, onnx, sys
from onnxruntime import quantization as q
name = onnx.load(sys.argv[1]).graph.input[0].name
class Reader(q.CalibrationDataReader):
    rows = iter(numpy.load(sys.argv[3]))
    def get_next(self):
        return next(({name: row[None]} for row in self.rows), None)
q.quantize_static(sys.argv[1], sys.argv[2], Reader(), per_channel=True,
                  op_types_to_quantize=["Conv"], calibrate_method=q.CalibrationMethod[sys.argv[4]],
                  extra_options={"ActivationSymmetric": True,
                                 "OpTypesToExcludeOutputQuantization": ["Conv"]})"""


@dataclass
class Judge:
    images: Any
    labels: Any
    expected: Any = None

    def logits(self, model: Path) -> Any:  # noqa: ANN401
        runtime = import_module("onnxruntime")
        options = runtime.SessionOptions()
        options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_DISABLE_ALL
        session = runtime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        name = session.get_inputs()[0].name
        return np.concatenate(
            [session.run(None, {name: part})[0] for part in np.array_split(self.images, 20)]
        )

    def cells(self, model: Path) -> list[str]:
        logits = self.logits(model).astype(np.float32)
        if self.expected is None:
            self.expected = logits
        error = np.sqrt(np.mean((logits - self.expected) ** 2))
        return [str(np.sum(logits.argmax(1) == self.labels)), f"{error:.3f}"]


def preprocess(trtdyno: Words, model: Path, images: Path, target: Path) -> Path:
    count = str(len(list(images.glob("*/*"))))
    run(
        [
            *trtdyno,
            "check",
            model,
            "--backend=ort-cpu",
            "--data",
            images,
            "--samples",
            count,
            "--batch",
            count,
            "--save-inputs",
            target,
        ]
    )
    return target


def make_judge(trtdyno: Words, model: Path, images: Path, labels: Path, folder: Path) -> Judge:
    command: Words = [*trtdyno, "eval", model, "--data", images, "--labels", labels]
    (result,) = run_trtdyno([*command, "--predictions", folder / "p.csv"]).report["results"]
    truth = [row["label"] for row in result["accuracy"]["predictions"]]
    return Judge(np.load(preprocess(trtdyno, model, images, folder / "val.npy")), np.array(truth))


def contenders(trtdyno: Words, python: Path, files: Words, images: Path) -> dict[str, Words]:
    source, target, _ = files
    ours: Words = [*trtdyno, "convert", source, "-o", target]
    return {
        "trtdyno, FP16": [*ours, "--precision=fp16"],
        "ModelOpt, FP16": [python, "-c", MODELOPT_FP16, *files],
        **{
            f"trtdyno, {method}": [
                *ours,
                "--precision=int8",
                "--calib",
                images,
                "--calib-method",
                method,
            ]
            for method in ("least-error", "percentile", "entropy", "minmax")
        },
        **{
            f"ModelOpt, {method}": [python, "-c", MODELOPT_INT8, *files, method]
            for method in ("max", "entropy")
        },
        **{
            f"ONNX Runtime, {method}": [python, "-c", ORT_INT8, *files, method]
            for method in ("MinMax", "Percentile")
        },
    }


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("model", type=Path, help="with a free batch")
    for name in ("calib", "val", "labels", "peer-python"):
        parser.add_argument(f"--{name}", type=Path, required=True)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        judge = make_judge(given.trtdyno, given.model, given.val, given.labels, folder)
        source, target = folder / "source.onnx", folder / "target.onnx"
        files = [
            source,
            target,
            preprocess(given.trtdyno, given.model, given.calib, folder / "c.npy"),
        ]
        rows = [
            ["Tool", "Seconds", "Peak, MiB", "Top-1", "Logits' RMS error"],
            ["FP32", "", "", *judge.cells(given.model)],
        ]
        for tool, command in contenders(
            given.trtdyno, given.peer_python, files, given.calib
        ).items():
            # ModelOpt rewrites its input.
            shutil.copyfile(given.model, source)
            seconds, peak = run_for_memory(command)
            quality = ["", ""] if "FP16" in tool else judge.cells(target)
            rows.append([tool, f"{seconds:.1f}", f"{peak / 2**20:.0f}", *quality])
    print_table(rows)


if __name__ == "__main__":
    main()
