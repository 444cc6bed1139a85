"""`trtdyno convert --precision fp16` on ONNX's operator tests (Debian's libonnx-testdata).

A case counts if it has a float32 input and passes in FP32 on ONNX Runtime. It computes in FP16 if
more nodes than before, casts and constants aside, touch an FP16 tensor.
"""

import subprocess
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from harness import Words, make_parser, print_table

STAGES = ["pass in FP32", "convert", "pass the checker", "load", "match", "compute in FP16"]


def read_values(case: Path, side: str, declared: Any) -> list[Any]:  # noqa: ANN401
    def read(kind: Any, content: bytes) -> Any:  # noqa: ANN401
        if kind.HasField("sequence_type"):
            return onnx.numpy_helper.to_list(onnx.SequenceProto.FromString(content))
        if kind.HasField("optional_type"):
            return onnx.numpy_helper.to_optional(onnx.OptionalProto.FromString(content))
        return onnx.numpy_helper.to_array(onnx.TensorProto.FromString(content))

    files = sorted((case / "test_data_set_0").glob(f"{side}_*.pb"))
    return [
        read(value.type, file.read_bytes()) for value, file in zip(declared, files, strict=False)
    ]


def open_session(path: Path) -> Any:  # noqa: ANN401
    runtime = import_module("onnxruntime")
    runtime.set_default_logger_severity(4)
    options = runtime.SessionOptions()
    options.intra_op_num_threads = 1
    return runtime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def compare(actual: Any, expected: Any, rtol: float, atol: float) -> None:  # noqa: ANN401
    if isinstance(expected, list):
        for one, other in zip(actual, expected, strict=True):
            compare(one, other, rtol, atol)
    elif expected.dtype.kind == "f":
        np.testing.assert_allclose(actual, expected, rtol, atol)
    else:
        np.testing.assert_array_equal(actual, expected)


def count_half_nodes(graph: onnx.GraphProto, outer: frozenset[str] = frozenset()) -> int:
    values = [*graph.input, *graph.value_info, *graph.output]
    half = outer | {
        v.name for v in values if v.type.tensor_type.elem_type == onnx.TensorProto.FLOAT16
    }
    nodes = [node for node in graph.node if node.op_type not in ("Cast", "Constant")]
    nested = [attribute.g for node in nodes for attribute in node.attribute if attribute.g.node]
    own = sum(not half.isdisjoint([*node.input, *node.output]) for node in nodes)
    return own + sum(count_half_nodes(inner, half) for inner in nested)


def stages_passed(trtdyno: Words, case: Path) -> int:
    passed = 0
    source = case / "model.onnx"
    before = onnx.load(source)
    if all(
        value.type.tensor_type.elem_type != onnx.TensorProto.FLOAT for value in before.graph.input
    ):
        return passed
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "half.onnx"
        try:
            names = [value.name for value in before.graph.input]
            inputs = dict(zip(names, read_values(case, "input", before.graph.input), strict=False))
            expected = read_values(case, "output", before.graph.output)
            compare(open_session(source).run(None, inputs), expected, 1e-3, 1e-5)
            passed += 1
            subprocess.run(
                [*trtdyno, "convert", source, "--precision=fp16", "-o", path],
                capture_output=True,
                check=False,
            )
            after = onnx.load(path)
            passed += 1
            onnx.checker.check_model(after, full_check=True)
            passed += 1
            session = open_session(path)
            passed += 1
            compare(session.run(None, inputs), expected, 2e-2, 2e-2)
        except Exception:  # Whatever fails, the case ends at this stage.
            return passed
    counts = [
        count_half_nodes(onnx.shape_inference.infer_shapes(model).graph)
        for model in (before, after)
    ]
    return passed + 1 + (counts[1] > counts[0])


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("cases", type=Path, help="such as /usr/share/libonnx-testdata/data/node")
    arguments = parser.parse_args()
    cases = sorted(arguments.cases.iterdir())
    with ProcessPoolExecutor() as pool:
        reached = list(pool.map(partial(stages_passed, arguments.trtdyno), cases))
    counts = Counter(stage for passed in reached for stage in STAGES[:passed])
    print_table([STAGES, [str(counts[stage]) for stage in STAGES]])
    for number, stage in enumerate(STAGES[1:], 1):
        names = [case.name for case, passed in zip(cases, reached, strict=True) if passed == number]
        print(f"\nDo not {stage}: {' '.join(names) or 'none'}")


if __name__ == "__main__":
    main()
