"""Pairs of precisions by `trtdyno compare`, on export_resnet50.py's two files."""

import shlex
from pathlib import Path

from harness import Words, make_parser, print_table, run_trtdyno


def row(label: str, command: Words) -> list[str]:
    report = run_trtdyno(command).report
    (comparison,) = report["comparisons"]
    low, high = comparison["speedup_interval"]
    medians = (f"{result['latency_ms']['median']:.4f}" for result in report["results"])
    return [label, *medians, f"{comparison['speedup']:.3f} ({low:.3f} to {high:.3f})"]


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("model", type=Path, help="in FP32")
    parser.add_argument("--half-export", type=Path, help="compares our FP16 with this")
    parser.add_argument("--eight-bits", choices=["int8", "fp8"], help="compares it with our FP16")
    parser.add_argument("--calib", type=Path, help="images, for --eight-bits")
    parser.add_argument("--batch", type=int, nargs="+", default=[1, 32])
    parser.add_argument("--options", type=shlex.split, default=[], help="for trtdyno")
    arguments = parser.parse_args()
    half = f"{arguments.model}@precision=fp16"
    pairs: dict[str, Words] = {}
    if arguments.half_export:
        # The export's input and output are FP16 too.
        pairs["PyTorch's FP16, ours"] = [arguments.half_export, f"{half},convert-io"]
    if arguments.eight_bits:
        narrow = f"{arguments.model}@precision={arguments.eight_bits}"
        pairs[f"FP16, {arguments.eight_bits.upper()}"] = [half, narrow, "--calib", arguments.calib]
    compare = [*arguments.trtdyno, "compare", *arguments.options]
    rows = [
        row(f"{label}; batch {batch}", [*compare, *pair, f"--batch={batch}"])
        for label, pair in pairs.items()
        for batch in arguments.batch
    ]
    print_table([["A, B", "A, ms", "B, ms", "Speed-up of B"], *rows])


if __name__ == "__main__":
    main()
