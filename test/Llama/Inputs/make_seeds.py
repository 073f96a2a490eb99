"""Writes models so small that most of a fuzzer's changes fall in the header, and
some chat templates."""

import sys
from pathlib import Path

import blocks
import check_templates
import tiny

for number, template in enumerate([*check_templates.PIECES, check_templates.DATED]):
    Path(sys.argv[1], f"{number}.jinja").write_text(template, encoding="utf-8")

tiny.WIDTH, tiny.HIDDEN, tiny.HEADS, tiny.KEY_HEADS, tiny.HEAD = 2, 32, 1, 1, 2
tiny.FACTORS = [2]
for chat, family, kind, size in [
    ("qwen", "qwen3", "q8_0", 68),
    ("llama3", "llama", "q4_0", 36),
    ("mistral", "qwen2", "q5_1", 48),
]:
    header = tiny.make_header(chat, layers=1, family=family)
    tokens = len(header["tokenizer.ggml.tokens"])
    tensors = tiny.make_tensors(["f16"], tokens, layers=1, family=family)
    _, data, rows = tensors["blk.0.ffn_down.weight"]
    tensors["blk.0.ffn_down.weight"] = blocks.FORMATS[kind], data[:size], rows
    Path(sys.argv[1], chat + ".gguf").write_bytes(tiny.serialize(header, tensors))
