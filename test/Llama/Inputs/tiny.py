"""Writes a tiny model with random weights. It shares no code with llama-tornado."""

import argparse
import json
import random
import struct
from pathlib import Path

WIDTH, HIDDEN, HEADS, KEY_HEADS, CONTEXT = 96, 256, 6, 2, 200
HEAD = WIDTH // HEADS
BASE, EPSILON = 5000.0, 2**-17
FACTORS = [1, 1, 1, 1.5, 3, 8, 8, 8]
FORMATS = {"f32": 0, "f16": 1, "q4_0": 2, "q4_1": 3, "q8_0": 8, "q6_k": 14}
MERGES = ["l l", "h e", "he ll", "hell o", " w", "o r", "\n \n", "1 2", "12 3", "123 4"]
CONTROLS = {
    "llama3": [
        "<|begin_of_text|>",
        "<|start_header_id|>",
        "<|end_header_id|>",
        "<|eot_id|>",
    ],
    "chatml": ["<|endoftext|>", "<|im_start|>", "<|im_end|>"],
    "none": ["<|endoftext|>"],
}
TEMPLATE = """\
{% if messages[0].role != 'system' %}
<|im_start|>system
Be brief<|im_end|>
{% endif %}
{% for message in messages %}
<|im_start|>{{ message.role }}
{{ message.content }}<|im_end|>
{% endfor %}
<|im_start|>assistant

"""


def spell(data):
    visible = {*range(33, 127), *range(161, 173), *range(174, 256)}
    hidden = [byte for byte in range(256) if byte not in visible]
    return "".join(chr(b if b in visible else 256 + hidden.index(b)) for b in data)


def vocabulary(chat):
    """The tokens' bytes, and the merges. No merges lead to the token ' whole'."""
    pairs = [(" ", "w") if merge == " w" else merge.split(" ") for merge in MERGES]
    tokens = [bytes([byte]) for byte in range(256)]
    tokens += [(left + right).encode() for left, right in pairs] + [b" whole"]
    merges = [" ".join(spell(part.encode()) for part in pair) for pair in pairs]
    return tokens + [name.encode() for name in CONTROLS[chat]], merges


def block(kind, rng):
    """One block's bytes and the weights that they stand for."""
    if kind in ("f32", "f16"):
        weight = rng.randint(-200, 200) / 1024
        return struct.pack("<f" if kind == "f32" else "<e", weight), [weight]
    scale = rng.choice([-1, 1]) * rng.randint(8, 16) / 512
    if kind in ("q4_0", "q4_1"):
        data = rng.randbytes(16)
        quants = [byte & 15 for byte in data] + [byte >> 4 for byte in data]
        least = scale * (-8 if kind == "q4_0" else -rng.randint(5, 10))
        head = struct.pack("<ee", scale, least)[: 2 if kind == "q4_0" else 4]
        return head + data, [scale * q + least for q in quants]
    if kind == "q8_0":
        data, scale = rng.randbytes(32), scale / 16
        quants = struct.unpack("32b", data)
        return struct.pack("<e", scale) + data, [scale * q for q in quants]
    data, scale, weights = rng.randbytes(208), scale / 256, []
    for half in range(2):
        lows, highs = data[64 * half :][:64], data[128 + 32 * half :][:32]
        nibbles = [byte & 15 for byte in lows] + [byte >> 4 for byte in lows]
        tops = [byte >> shift & 3 for shift in (0, 2, 4, 6) for byte in highs]
        weights += [low + 16 * top - 32 for low, top in zip(nibbles, tops, strict=True)]
    scales = struct.unpack("16b", data[192:])
    weights = [scale * scales[i // 16] * q for i, q in enumerate(weights)]
    return data + struct.pack("<e", scale), weights


def make_tensors(kind, size, layers=2, tied=True):
    """By name: the format's number, the bytes, and the rows of weights."""
    rng = random.Random(1)
    tensors = {}

    def matrix(name, rows, columns, kind=kind):
        data, weights = b"", []
        while len(weights) < rows * columns:
            more = block(kind, rng)
            data += more[0]
            weights += more[1]
        table = [weights[row * columns :][:columns] for row in range(rows)]
        tensors[name + ".weight"] = FORMATS[kind], data, table

    def vector(name, values):
        data = struct.pack(f"<{len(values)}f", *values)
        tensors[name + ".weight"] = 0, data, [values]

    def gains(name):
        vector(name, [rng.randint(4, 12) / 8 for _ in range(WIDTH)])

    matrix("token_embd", size, WIDTH)
    for layer in range(layers):
        gains(f"blk.{layer}.attn_norm")
        gains(f"blk.{layer}.ffn_norm")
        for part, rows in {
            "attn_q": WIDTH,
            "attn_k": KEY_HEADS * HEAD,
            "attn_v": KEY_HEADS * HEAD,
            "attn_output": WIDTH,
            "ffn_gate": HIDDEN,
            "ffn_up": HIDDEN,
        }.items():
            matrix(f"blk.{layer}.{part}", rows, WIDTH)
        mixed = ["q6_k", "q4_1"][layer % 2] if kind == "q4_0" else kind
        matrix(f"blk.{layer}.ffn_down", WIDTH, HIDDEN, mixed)
    gains("output_norm")
    if not tied:
        matrix("output", size, WIDTH)
    vector("rope_freqs", FACTORS)
    return tensors


def make_header(chat, layers=2):
    tokens, merges = vocabulary(chat)
    ordinary = len(tokens) - len(CONTROLS[chat])
    return {
        "general.architecture": "llama",
        "llama.block_count": layers,
        "llama.context_length": CONTEXT,
        "llama.embedding_length": WIDTH,
        "llama.feed_forward_length": HIDDEN,
        "llama.attention.head_count": HEADS,
        "llama.attention.head_count_kv": KEY_HEADS,
        "llama.attention.layer_norm_rms_epsilon": EPSILON,
        "llama.rope.freq_base": BASE,
        "tokenizer.ggml.model": "gpt2",
        "tokenizer.ggml.pre": "llama-bpe" if chat == "llama3" else "smollm",
        "tokenizer.ggml.tokens": [spell(token) for token in tokens],
        "tokenizer.ggml.token_type": [1] * ordinary + [3] * len(CONTROLS[chat]),
        "tokenizer.ggml.merges": merges,
        "tokenizer.ggml.bos_token_id": ordinary,
        "tokenizer.chat_template": TEMPLATE if chat == "chatml" else "",
    }


def encode(value):
    """The number of its type, and its bytes."""
    if isinstance(value, list):
        parts = [encode(element) for element in value]
        start = struct.pack("<IQ", parts[0][0], len(parts))
        return 9, start + b"".join(data for _, data in parts)
    if isinstance(value, str):
        return 8, struct.pack("<Q", len(value.encode())) + value.encode()
    if isinstance(value, int):
        return 5, struct.pack("<i", value)
    return 6, struct.pack("<f", value)


def serialize(header, tensors):
    alignment = header.get("general.alignment", 32)
    head = b"GGUF" + struct.pack("<IQQ", 3, len(tensors), len(header))
    for key, value in header.items():
        number, data = encode(value)
        head += encode(key)[1] + struct.pack("<I", number) + data
    body = b""
    for name, (number, data, rows) in tensors.items():
        body += bytes(-len(body) % alignment)
        head += encode(name)[1]
        head += struct.pack("<IQQIQ", 2, len(rows[0]), len(rows), number, len(body))
        body += data
    return head + bytes(-len(head) % alignment) + body


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--format", default="q8_0")
    parser.add_argument("--chat", choices=CONTROLS, default="chatml")
    parser.add_argument("--layers", type=int, default=2)
    parser.add_argument("--set", nargs=2, metavar=("KEY", "JSON"), help="in the header")
    parser.add_argument("--replace", nargs=2, metavar=("OLD", "NEW"), help="in hex")
    parser.add_argument("--nan", action="store_true", help="spoil one weight")
    parser.add_argument("--keep", type=int, help="so many bytes")
    options = parser.parse_args()
    header = make_header(options.chat, options.layers)
    size = len(header["tokenizer.ggml.tokens"])
    if options.set:
        header[options.set[0]] = json.loads(options.set[1])
    tensors = make_tensors(options.format, size, options.layers)
    if options.nan:
        kind, data, table = tensors["output_norm.weight"]
        tensors["output_norm.weight"] = kind, b"\xff" * 4 + data[4:], table
    data = serialize(header, tensors)
    if options.replace:
        data = data.replace(*map(bytes.fromhex, options.replace), 1)
    options.output.write_bytes(data[: options.keep])


if __name__ == "__main__":
    main()
