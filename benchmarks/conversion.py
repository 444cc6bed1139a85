"""trtdyno's INT8 beside ModelOpt's and ONNX Runtime's, on one model and its task.

--peer-python has nvidia-modelopt[onnx]. All get the same preprocessed calibration samples, and all
are scored by `trtdyno eval` on the CPU.
"""

import shlex
import shutil
import tempfile
from pathlib import Path

from harness import Words, make_parser, print_table, run, run_for_memory, run_trtdyno

MODELOPT = """
import numpy, sys
from modelopt.onnx.quantization import quantize
data = dict(numpy.load(sys.argv[3]))
shapes = ",".join(f"{n}:" + "x".join(map(str, (1, *a.shape[1:]))) for n, a in data.items())
quantize(sys.argv[1], "int8", data, calibration_method=sys.argv[4], calibration_shapes=shapes,
         calibration_eps=["cpu"], output_path=sys.argv[2], high_precision_dtype="fp32")"""

# It quantises the operators that trtdyno does, in the form that TensorRT takes.
ORT = """
import numpy, onnx, sys
from onnxruntime import quantization as q
data = dict(numpy.load(sys.argv[3]))
model = onnx.load(sys.argv[1])
if model.opset_import[0].version < 13:
    onnx.save(onnx.version_converter.convert_version(model, 13), sys.argv[1])
class Reader(q.CalibrationDataReader):
    rows = zip(*data.values())
    def get_next(self):
        return next(({n: a[None] for n, a in zip(data, row)} for row in self.rows), None)
layers = ["Conv", "MatMul", "Gemm"]
q.quantize_static(sys.argv[1], sys.argv[2], Reader(), per_channel=True, op_types_to_quantize=layers,
                  calibrate_method=q.CalibrationMethod[sys.argv[4]],
                  extra_options={"ActivationSymmetric": True, "MatMulConstBOnly": True,
                                 "QuantizeBias": False,
                                 "OpTypesToExcludeOutputQuantization": layers})"""

PEERS = {
    "modelopt-entropy": (MODELOPT, "entropy"),
    "modelopt-max": (MODELOPT, "max"),
    "ort-minmax": (ORT, "MinMax"),
    "ort-percentile": (ORT, "Percentile"),
}


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--calib", type=Path, required=True)
    parser.add_argument("--samples", required=True, help="of --calib")
    parser.add_argument("--reading", type=shlex.split, default=[], help="options to read --calib")
    parser.add_argument("--eval", type=shlex.split, required=True, help="options of `eval`")
    parser.add_argument("--peer-python", type=Path, required=True)
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    given = parser.parse_args()

    def score(model: Path) -> str:
        command = [*given.trtdyno, "eval", model, "--backend=ort-cpu", *given.eval]
        return f"{run_trtdyno(command).report['results'][0]['task']['value']:.4f}"

    with tempfile.TemporaryDirectory() as name:
        source, target, samples = (Path(name) / file for file in ("s.onnx", "t.onnx", "c.npz"))
        saving = ["--samples", given.samples, "--batch", given.samples, "--save-inputs", samples]
        check = [*given.trtdyno, "check", given.model, "--backend=ort-cpu", "--data", given.calib]
        run([*check, *given.reading, *saving])
        ours = [*given.trtdyno, "convert", given.model, "--precision=fp32+int8", "-o", target]
        commands: dict[str, Words] = {
            "trtdyno": [
                *ours,
                "--calib",
                given.calib,
                "--calib-samples",
                given.samples,
                *given.reading,
            ]
        }
        for peer in given.peers:
            script, method = PEERS[peer]
            commands[peer] = [given.peer_python, "-c", script, source, target, samples, method]
        print_table(
            [["Tool", "Seconds", "Peak, MiB", "Score"], ["FP32", "", "", score(given.model)]]
        )
        for tool, command in commands.items():
            # The peers rewrite their input.
            shutil.copyfile(given.model, source)
            seconds, peak = run_for_memory(command)
            print(f"| {tool} | {seconds:.1f} | {peak / 2**20:.0f} | {score(target)} |", flush=True)


if __name__ == "__main__":
    main()
