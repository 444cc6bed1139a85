"""The command line of `./dev`."""

from __future__ import annotations

import os
import sys
from importlib import import_module
from importlib.machinery import EXTENSION_SUFFIXES
from typing import NoReturn

from . import aarch64, lint, testing, wheel
from .build import build
from .shell import BUILD, VENV, DevError, output_of, say, tool

USAGE = """\
usage: ./dev COMMAND

  demo [OPTION...]   benchmark Xenova/all-MiniLM-L6-v2 from Hugging Face
  run ARGUMENT...    run trtdyno
  test [FILTER]      run the tests, or those with FILTER in their name or their file's
  test-wheel         build the wheel, install it elsewhere, and run it
  test-aarch64       cross-compile, and run the unit tests under qemu
  build              build the product and the tests
  lint [FILE...]     run clang-format, ruff, mypy and clang-tidy
  format             reformat the sources

Each command first installs what it needs under .dev/ and builds in build/.
CMAKE_ARGS in the environment adds arguments to CMake."""

DOWNLOAD_DEMO_MODEL = (
    "from huggingface_hub import hf_hub_download;"
    "print(hf_hub_download('Xenova/all-MiniLM-L6-v2', 'onnx/model.onnx'))"
)


def _run(arguments: list[str]) -> NoReturn:
    """Runs in the user's own Python, whose TensorRT and ONNX Runtime then come before ours."""
    build("product")
    package = BUILD / "python"
    if not (package / "trtdyno" / f"_native{EXTENSION_SUFFIXES[0]}").exists():
        say("running without the Python driver, which was not built for this Python")
        say("to get it, install Python's headers (python3-dev) and remove .dev/ and build/")
        program = BUILD / "bin" / "trtdyno"
        os.execv(program, [str(program), *arguments])
    sys.path.insert(0, str(package))
    sys.path.extend(str(folder) for folder in VENV.glob("lib/python*/site-packages"))
    sys.argv[:] = ["trtdyno", *arguments]
    sys.exit(import_module("trtdyno.__main__").main())


def _demo(options: list[str]) -> NoReturn:
    build("product")
    model = output_of([tool("python"), "-c", DOWNLOAD_DEMO_MODEL])
    _run(["bench", model, *options])


def _dispatch(command: str, arguments: list[str]) -> int:
    if command == "run":
        _run(arguments)
    elif command == "demo":
        _demo(arguments)
    elif command == "lint":
        lint.lint(arguments)
    elif command == "test" and len(arguments) <= 1:
        testing.test(*arguments)
    elif command == "test-wheel" and not arguments:
        wheel.test()
    elif command == "test-aarch64" and not arguments:
        aarch64.test()
    elif command == "build" and not arguments:
        build("all")
    elif command == "format" and not arguments:
        lint.reformat()
    elif command in ("-h", "--help"):
        print(USAGE)
    else:
        print(USAGE, file=sys.stderr)
        return 2
    return 0


def main(arguments: list[str]) -> int:
    try:
        if sys.version_info < (3, 10):  # noqa: UP036 (a message instead of a stack trace)
            raise DevError("Python 3.10 or later is needed")
        return _dispatch(arguments[0] if arguments else "", arguments[1:])
    except DevError as error:
        say(str(error))
        return 1
    except KeyboardInterrupt:
        return 130
