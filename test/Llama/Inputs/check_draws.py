"""Checks that draws come from the nucleus of the logits, in proportion."""

import array
import math
import subprocess
import sys

import tiny

model, logits_file = sys.argv[1:]
TEMPERATURE, TOP_P, DRAWS = 0.8, 0.6, 400
options = [f"--temperature={TEMPERATURE}", f"--top-p={TOP_P}", "--max-tokens=1"]
command = ["llama-tornado", "--model", model, "--interactive", "--seed=5", *options]


def run(*more):
    lines = b"hello\r\n/clear\n" * DRAWS
    return subprocess.run(
        [*command, *more], input=lines, capture_output=True, check=True
    ).stdout


text = run("--logits", logits_file)
assert text == run() != run("--seed=6")
with open(logits_file, "rb") as file:
    logits = array.array("f", file.read())
# Only the first prompt is read as a batch, which rounds in another way.
logits = logits[-len(logits) // DRAWS :]
weights = [math.exp(logit / TEMPERATURE) for logit in logits]
nucleus = {}
for token in sorted(range(256 + 14), key=lambda token: -weights[token]):
    if sum(nucleus.values()) < TOP_P * sum(weights):
        nucleus[token] = weights[token]

texts = [
    b"" if token.startswith(b"<|") else token for token in tiny.vocabulary("chatml")[0]
]
drawn = text.split(b"\n")[:-1]
assert len(nucleus) > 3 and len(drawn) == DRAWS
assert set(drawn[1:]) <= {texts[token] for token in nucleus}
for token, weight in nucleus.items():
    expected = DRAWS * weight / sum(nucleus.values())
    assert abs(drawn.count(texts[token]) - expected) < 5 * math.sqrt(expected)
