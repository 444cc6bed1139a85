"""A second `trtdyno bench` of an ONNX file, beside a second trtexec run with its timing cache."""

import os
import shlex
import tempfile
from pathlib import Path

from harness import Words, make_parser, print_table, run, run_trtdyno


def compare(ours: Words, theirs: Words) -> None:
    run(theirs)
    run(ours)
    our_second, their_second = run_trtdyno(ours), run(theirs)
    (result,) = our_second.report["results"]
    print_table(
        [
            ["Second run of", "Seconds", "Cache"],
            ["trtdyno", f"{our_second.seconds:.2f}", f"engine cache {result['engine_cache']}"],
            ["trtexec", f"{their_second.seconds:.2f}", "see its log below"],
        ]
    )
    print(f"\nRatio: {their_second.seconds / our_second.seconds:.1f}x\n")
    for line in their_second.log.splitlines():
        if "[E]" in line or "cache" in line.lower():
            print(line[:300])


def main() -> None:
    parser = make_parser(__doc__, trtexec=True)
    parser.add_argument("model", type=Path)
    parser.add_argument("--our-options", type=shlex.split, default=[])
    parser.add_argument("--their-options", type=shlex.split, default=[])
    parser.add_argument("--timing-cache", type=Path, help="for both; by default a new one")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_CACHE_HOME"] = folder
        timings = arguments.timing_cache or f"{folder}/timings"
        theirs = [
            arguments.trtexec,
            f"--onnx={arguments.model}",
            f"--timingCacheFile={timings}",
        ]
        compare(
            [
                *arguments.trtdyno,
                "bench",
                arguments.model,
                f"--timing-cache={timings}",
                *arguments.our_options,
            ],
            [*theirs, *arguments.their_options],
        )


if __name__ == "__main__":
    main()
