"""Compares llama-tornado's logits with a forward pass in Python, after a prompt and
after each of a few single steps. The matrices take the formats in turn.

Usage: check_format.py FAMILY FORMAT[,FORMAT...] [OPTIONS OF LLAMA-TORNADO]
"""

import array
import subprocess
import sys
import tempfile
from pathlib import Path

import blocks
import reference
import tiny

PROMPT = "".join(chr(ord("A") + i * i % 26) for i in range(67))
STEPS = 4


def main(family, formats, *options):
    kinds = formats.split(",")
    if blocks.LARGE.intersection(kinds):
        tiny.WIDTH = 256
    header = tiny.make_header("none", family=family)
    size = len(header["tokenizer.ggml.tokens"])
    tensors = tiny.make_tensors(kinds, size, tied=family != "qwen2", family=family)
    with tempfile.TemporaryDirectory() as folder:
        model, output = Path(folder, "m.gguf"), Path(folder, "logits")
        model.write_bytes(tiny.serialize(header, tensors))
        subprocess.run(
            [
                *("llama-tornado", "-m", model, "--raw", "-p", PROMPT, f"-n{STEPS}"),
                *("--temperature=0", "--logits", output, *options),
            ],
            stdout=subprocess.DEVNULL,
            check=True,
        )
        logits = array.array("f", output.read_bytes())
    assert len(logits) == STEPS * size
    steps = [logits[at : at + size] for at in range(0, len(logits) - size, size)]
    tokens = [*PROMPT.encode(), *(step.index(max(step)) for step in steps)]
    expected = reference.logits(tensors, tokens, STEPS, family=family)
    error = reference.distance(logits, expected)
    print(family, formats, "relative error:", error)
    # Halves have 11 significant bits and BF16 has 8. Blocks are multiplied by bytes.
    tolerances = {"f32": 5e-3, "f16": 5e-3, "bf16": 2e-2}
    assert error < max(tolerances.get(kind, 5e-2) for kind in kinds)


if __name__ == "__main__":
    main(*sys.argv[1:])
