"""Compares llama-tornado's logits with its sequential build's, and with a forward
pass in Python. Usage: check_format.py FORMAT [OPTIONS OF LLAMA-TORNADO]."""

import array
import math
import operator
import subprocess
import sys
import tempfile
from pathlib import Path

import tiny

# More than one batch, and then single steps.
PROMPT = "".join(chr(ord("A") + i * i % 26) for i in range(139))
STEPS = 6


def dot(a, b):
    return sum(map(operator.mul, a, b))


def normalize(x, gains):
    scale = (dot(x, x) / len(x) + tiny.EPSILON) ** -0.5
    return [value * scale * gain for value, gain in zip(x, gains[0], strict=True)]


def apply(matrix, x):
    return [dot(row, x) for row in matrix]


def add(a, b):
    return list(map(operator.add, a, b))


def split_heads(x):
    return [x[at : at + tiny.HEAD] for at in range(0, len(x), tiny.HEAD)]


def rotate(head, position, stretch, gain):
    turned = []
    for pair, factor in enumerate(tiny.FACTORS):
        angle = position * tiny.BASE ** (-2 * pair / tiny.HEAD) / factor / stretch
        point = complex(*head[2 * pair : 2 * pair + 2])
        point *= gain * complex(math.cos(angle), math.sin(angle))
        turned += [point.real, point.imag]
    return turned


def run_layer(weights, streams, rope):
    keys, values = [], []
    for position, x in enumerate(streams):
        y = normalize(x, weights["attn_norm"])
        keys.append(
            [
                rotate(k, position, *rope)
                for k in split_heads(apply(weights["attn_k"], y))
            ]
        )
        values.append(split_heads(apply(weights["attn_v"], y)))
        mixed = []
        for head, query in enumerate(split_heads(apply(weights["attn_q"], y))):
            shared, turned = (
                head * tiny.KEY_HEADS // tiny.HEADS,
                rotate(query, position, *rope),
            )
            odds = [math.exp(dot(turned, k[shared]) / tiny.HEAD**0.5) for k in keys]
            columns = zip(*(v[shared] for v in values), strict=True)
            mixed += [dot(odds, column) / sum(odds) for column in columns]
        attended = add(x, apply(weights["attn_output"], mixed))
        y = normalize(attended, weights["ffn_norm"])
        gates = [g / (1 + math.exp(-g)) for g in apply(weights["ffn_gate"], y)]
        hidden = list(map(operator.mul, gates, apply(weights["ffn_up"], y)))
        yield add(attended, apply(weights["ffn_down"], hidden))


def reference(tensors, tokens, stretch=1, gain=1):
    rows = {name.removesuffix(".weight"): tensor[2] for name, tensor in tensors.items()}
    streams = [rows["token_embd"][token] for token in tokens]
    for layer in range(2):
        own = {name.removeprefix(f"blk.{layer}."): each for name, each in rows.items()}
        streams = list(run_layer(own, streams, (stretch, gain)))
    classifier = rows.get("output", rows["token_embd"])
    return apply(classifier, normalize(streams[-1], rows["output_norm"]))


def run(program, folder, options):
    done = subprocess.run(
        [
            *(program, "--model", folder / "m.gguf", "--raw", "--prompt", PROMPT),
            *("--max-tokens", str(STEPS), "--seed", "3", "--logits", folder / "logits"),
            *options,
        ],
        stdout=subprocess.PIPE,
        check=True,
    )
    return done.stdout, array.array("f", (folder / "logits").read_bytes())


def distance(a, b):
    return max(abs(x - y) for x, y in zip(a, b, strict=True)) / max(map(abs, b))


def main(kind, *options):
    header = tiny.make_header("none")
    size = len(header["tokenizer.ggml.tokens"])
    tensors = tiny.make_tensors(kind, size, tied=kind != "f16")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "m.gguf").write_bytes(tiny.serialize(header, tensors))
        text, logits = run("llama-tornado", folder, options)
        expected_text, expected = run("llama-sequential", folder, options)
    assert len(expected) == STEPS * size
    errors = (
        distance(logits, expected),
        distance(expected[:size], reference(tensors, PROMPT.encode())),
    )
    print(kind, "relative errors:", *errors)
    assert all(map(math.isfinite, logits))
    assert max(errors) < 1e-4
    assert text == expected_text


if __name__ == "__main__":
    main(*sys.argv[1:])
