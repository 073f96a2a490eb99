"""Writes a tiny model with random weights. It shares no code with llama-tornado."""

import argparse
import itertools
import json
import random
import struct
from pathlib import Path

import blocks

WIDTH, HIDDEN, HEADS, KEY_HEADS, CONTEXT = 96, 256, 6, 2, 200
HEAD = WIDTH // HEADS
BASE, EPSILON = 5000.0, 2**-17
FACTORS = [1, 1, 1, 1.5, 3, 8, 8, 8]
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
    "qwen": ["<|endoftext|>", "<|im_start|>", "<|im_end|>"],
    "tekken": ["<s>", "</s>", "[INST]", "[/INST]"],
    "mistral": ["<s>", "</s>", "[INST]", "[/INST]"],
}
PRE_TOKENIZERS = {"llama3": "llama-bpe", "qwen": "qwen2", "tekken": "tekken"}
# SentencePiece's, from the highest score.
PIECES = ["ll", "▁h", "el", "▁he", "▁hell", "▁hello", "▁▁", "▁", "h", "e", "l", "é"]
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


def make_tensors(kinds, size, layers=2, tied=True, family="llama"):
    """By name: the format's number, the bytes, and the rows of weights."""
    rng, turns = random.Random(1), itertools.cycle(kinds)
    tensors = {}

    def matrix(name, rows, columns):
        kind = next(turns)
        if kind in blocks.LARGE and columns % 256:
            kind = "q8_0"
        data, weights = bytearray(), []
        while len(weights) < rows * columns:
            more = blocks.block(kind, rng)
            data += more[0]
            weights += more[1]
        table = [weights[at : at + columns] for at in range(0, len(weights), columns)]
        tensors[name + ".weight"] = blocks.FORMATS[kind], bytes(data), table

    def vector(name, values):
        tensors[name] = 0, struct.pack(f"<{len(values)}f", *values), [values]

    def gains(name, length=WIDTH):
        vector(name + ".weight", [rng.randint(4, 12) / 8 for _ in range(length)])

    matrix("token_embd", size, WIDTH)
    for layer in range(layers):
        gains(f"blk.{layer}.attn_norm")
        gains(f"blk.{layer}.ffn_norm")
        for part, heads in {"q": HEADS, "k": KEY_HEADS, "v": KEY_HEADS}.items():
            name, rows = f"blk.{layer}.attn_{part}", heads * HEAD
            matrix(name, rows, WIDTH)
            if family == "qwen2":
                vector(name + ".bias", [rng.randint(-8, 8) / 8 for _ in range(rows)])
            if family == "qwen3" and part != "v":
                gains(name + "_norm", HEAD)
        matrix(f"blk.{layer}.attn_output", WIDTH, HEADS * HEAD)
        matrix(f"blk.{layer}.ffn_gate", HIDDEN, WIDTH)
        matrix(f"blk.{layer}.ffn_up", HIDDEN, WIDTH)
        matrix(f"blk.{layer}.ffn_down", WIDTH, HIDDEN)
    gains("output_norm")
    if not tied:
        matrix("output", size, WIDTH)
    vector("rope_freqs.weight", FACTORS)
    return tensors


def make_vocabulary(chat):
    controls = CONTROLS[chat]
    if chat == "mistral":
        tokens = [f"<0x{byte:02X}>" for byte in range(256)] + PIECES + controls
        types = [6] * 256 + [1] * len(PIECES)
        own = {"model": "llama", "scores": [-1.0 * at for at in range(len(tokens))]}
    else:
        texts, merges = vocabulary(chat)
        tokens, types = list(map(spell, texts)), [1] * (len(texts) - len(controls))
        pre = PRE_TOKENIZERS.get(chat, "smollm")
        own = {"model": "gpt2", "pre": pre, "merges": merges}
    own |= {"tokens": tokens, "token_type": types + [3] * len(controls)}
    own["bos_token_id"] = len(types)
    if "</s>" in controls:
        own["eos_token_id"] = tokens.index("</s>")
    return {f"tokenizer.ggml.{key}": value for key, value in own.items()}


def make_header(chat, layers=2, family="llama"):
    return {
        "general.architecture": family,
        f"{family}.block_count": layers,
        f"{family}.context_length": CONTEXT,
        f"{family}.embedding_length": WIDTH,
        f"{family}.feed_forward_length": HIDDEN,
        f"{family}.attention.head_count": HEADS,
        f"{family}.attention.head_count_kv": KEY_HEADS,
        f"{family}.attention.key_length": HEAD,
        f"{family}.attention.layer_norm_rms_epsilon": EPSILON,
        f"{family}.rope.freq_base": BASE,
        **make_vocabulary(chat),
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
    tensors = make_tensors([options.format], size, options.layers)
    if options.nan:
        kind, data, table = tensors["output_norm.weight"]
        tensors["output_norm.weight"] = kind, b"\xff" * 4 + data[4:], table
    data = serialize(header, tensors)
    if options.replace:
        data = data.replace(*map(bytes.fromhex, options.replace), 1)
    options.output.write_bytes(data[: options.keep])


if __name__ == "__main__":
    main()
