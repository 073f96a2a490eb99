"""A chunk so long that it takes two batches, and its attention several passes."""

import math
import random
import subprocess
import sys
from pathlib import Path

import reference
import tiny

LENGTH, SCORED = 900, 449
tiny.WIDTH, tiny.HIDDEN, tiny.HEADS, tiny.KEY_HEADS, tiny.CONTEXT = 32, 32, 2, 1, LENGTH
model, text = Path(sys.argv[1] + ".gguf"), Path(sys.argv[1] + " tëxt.txt")
header = tiny.make_header("llama3", layers=1)
size = len(header["tokenizer.ggml.tokens"])
tensors = tiny.make_tensors(["f32"], size, layers=1)
model.write_bytes(tiny.serialize(header, tensors))
dice = random.Random(1)
lines = ["".join(dice.choices("ABCDEFGH", k=49)) for _ in range(19)]


def run(data, program="llama-sequential", context=LENGTH):
    text.write_bytes(data)
    command = [program, "-m", model, "--perplexity", text, f"-c{context}"]
    return subprocess.run(command, capture_output=True, text=True, check=False)


plain = "\n".join(lines).encode()
tokens = [header["tokenizer.ggml.bos_token_id"], *plain][:LENGTH]
logits = reference.logits(tensors, tokens[:-1], SCORED)
loss = 0
for row, token in enumerate(tokens[-SCORED:]):
    own = logits[row * size : (row + 1) * size]
    loss += math.log(sum(map(math.exp, own))) - own[token]
words = run(plain, "llama-tornado").stdout.replace(",", "").split()
assert words[2:] == ["over", str(SCORED), "tokens"], words
assert math.isclose(float(words[1]), math.exp(loss / SCORED), rel_tol=1e-4), words

short = run(plain, context=95).stdout
assert "over 470 tokens" in short
for saved in (b"\xef\xbb\xbf" + plain, plain.replace(b"\n", b"\r\n") + b"\r\n"):
    assert run(saved, context=95).stdout == short
assert " has 4 tokens, which do not fill a context of 900" in run(b"ABC").stderr
assert "must be UTF-8" in run(b"\xe9" + plain).stderr
