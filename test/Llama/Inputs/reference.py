"""The forward pass of a model from tiny.py, in double precision."""

import math
import operator

import tiny


def dot(a, b):
    return sum(map(operator.mul, a, b))


def normalize(x, gains):
    scale = (dot(x, x) / len(x) + tiny.EPSILON) ** -0.5
    return [value * scale * gain for value, gain in zip(x, gains[0], strict=True)]


def apply(matrix, x):
    return [dot(row, x) for row in matrix]


def add(a, b):
    return list(map(operator.add, a, b))


def project(weights, name, x):
    """A list of heads."""
    y = apply(weights[name], x)
    if name + ".bias" in weights:
        y = add(y, weights[name + ".bias"][0])
    heads = [y[at : at + tiny.HEAD] for at in range(0, len(y), tiny.HEAD)]
    gains = weights.get(name + "_norm")
    return [normalize(head, gains) for head in heads] if gains else heads


def rotate(head, position, stretch=1, gain=1, family="llama"):
    turned = list(head)
    for pair, factor in enumerate(tiny.FACTORS):
        a, b = (2 * pair, 2 * pair + 1)
        if family != "llama":
            a, b = pair, pair + tiny.HEAD // 2
        angle = position * tiny.BASE ** (-2 * pair / tiny.HEAD) / factor / stretch
        point = complex(head[a], head[b])
        point *= gain * complex(math.cos(angle), math.sin(angle))
        turned[a], turned[b] = point.real, point.imag
    return turned


def run_layer(weights, streams, first, rope):
    """Yields the streams from position `first` on."""
    keys, values = [], []
    for position, x in enumerate(streams):
        y = normalize(x, weights["attn_norm"])
        keys.append(
            [rotate(k, position, **rope) for k in project(weights, "attn_k", y)]
        )
        values.append(project(weights, "attn_v", y))
        if position < first:
            continue
        mixed = []
        for head, query in enumerate(project(weights, "attn_q", y)):
            shared = head * tiny.KEY_HEADS // tiny.HEADS
            turned = rotate(query, position, **rope)
            odds = [math.exp(dot(turned, k[shared]) / tiny.HEAD**0.5) for k in keys]
            total = sum(odds)
            columns = zip(*(v[shared] for v in values), strict=True)
            mixed += [dot(odds, column) / total for column in columns]
        attended = add(x, apply(weights["attn_output"], mixed))
        y = normalize(attended, weights["ffn_norm"])
        gates = [g / (1 + math.exp(-g)) for g in apply(weights["ffn_gate"], y)]
        hidden = list(map(operator.mul, gates, apply(weights["ffn_up"], y)))
        yield add(attended, apply(weights["ffn_down"], hidden))


def logits(tensors, tokens, count=1, **rope):
    """Those that follow each of the last `count` tokens, in one list."""
    rows = {name.removesuffix(".weight"): tensor[2] for name, tensor in tensors.items()}
    streams = [rows["token_embd"][token] for token in tokens]
    layers = sum(name.endswith("ffn_up") for name in rows)
    for layer in range(layers):
        own = {name.removeprefix(f"blk.{layer}."): each for name, each in rows.items()}
        first = len(tokens) - count if layer == layers - 1 else 0
        streams = list(run_layer(own, streams, first, rope))
    classifier = rows.get("output", rows["token_embd"])
    return [
        logit
        for stream in streams
        for logit in apply(classifier, normalize(stream, rows["output_norm"]))
    ]


def distance(a, b):
    assert all(map(math.isfinite, a))
    return max(abs(x - y) for x, y in zip(a, b, strict=True)) / max(map(abs, b))
