"""A decoder's greedy tokens beside transformers', and a token's time over the engine's own step.

Run it with a Python that has transformers. The folder is optimum's export of the checkpoint.
"""

import shlex
import tempfile
from importlib import import_module
from pathlib import Path

import numpy as np
from harness import make_parser, print_table, run_trtdyno

PROMPTS = (
    "The capital of France is",
    "def fibonacci(n):",
    "Once upon a time, in a village by the sea, there lived",
)
NEW_TOKENS = 48


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("checkpoint", help="such as HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--options", type=shlex.split, default=[], help="more for trtdyno bench")
    given = parser.parse_args()
    transformers = import_module("transformers")
    tokenizer = transformers.AutoTokenizer.from_pretrained(given.folder)
    model = transformers.AutoModelForCausalLM.from_pretrained(given.checkpoint).float()
    rows = [["Prompt", "The same tokens", "A token, ms", "Over the engine's step"]]
    for prompt in PROMPTS:
        inputs = tokenizer(prompt, return_tensors="pt")
        length = inputs.input_ids.shape[1]
        theirs = model.generate(
            **inputs, max_new_tokens=NEW_TOKENS, do_sample=False, eos_token_id=None
        )[0, length:]
        with tempfile.NamedTemporaryFile(suffix=".npy") as file:
            np.save(file.name, inputs.input_ids.numpy())
            options = [f"--generate={length}:{NEW_TOKENS}", f"--input=input_ids={file.name}"]
            command = [*given.trtdyno, "bench", given.folder / "model.onnx", *options]
            found = run_trtdyno([*command, *given.options]).report["results"][0]["generation"]
        same = sum(a == b for a, b in zip(found["tokens"], theirs.tolist(), strict=True))
        token, step = found["token_ms"]["median"], found["step_ms"]["median"]
        rows.append([prompt, f"{same} of {NEW_TOKENS}", f"{token:.3f}", f"{token / step - 1:+.1%}"])
    print_table(rows)


if __name__ == "__main__":
    main()
