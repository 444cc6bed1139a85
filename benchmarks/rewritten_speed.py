"""Each model with `--rewrite all` against the same without, by `trtdyno compare`."""

import shlex
from pathlib import Path

from converted_speed import row
from harness import make_parser, print_table


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("models", type=Path, nargs="+")
    parser.add_argument("--against", type=Path, help="another export, as every model's baseline")
    parser.add_argument("--options", type=shlex.split, default=[], help="for trtdyno")
    arguments = parser.parse_args()
    compare = [*arguments.trtdyno, "compare", *arguments.options]
    rows = [
        row(model.stem, [*compare, arguments.against or model, f"{model}@rewrite=all"])
        for model in arguments.models
    ]
    print_table([["Model", "Baseline, ms", "Simplified, ms", "Speed-up"], *rows])


if __name__ == "__main__":
    main()
