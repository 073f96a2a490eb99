"""Models with random weights in the shapes of real ones, for timing."""

import functools
from dataclasses import dataclass
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Kind
from numpy.typing import NDArray

VOCABULARY, HEADS, KEY_HEADS = 128256, 32, 8
# Where a block's units lie, and values that make random bytes into weights of about
# the usual size.
UNITS = {Kind.Q4_K: (0, [1e-4, 7.5e-4]), Kind.Q6_K: (208, [1.5e-5])}


@dataclass(frozen=True)
class Shape:
    width: int
    hidden: int
    layers: int
    is_tied: bool


SHAPES = {"1b": Shape(2048, 8192, 16, True), "8b": Shape(4096, 14336, 32, False)}


@functools.cache
def matrix(rows: int, columns: int, kind: Kind) -> NDArray[Any]:
    """Rows repeat, which makes the file quickly and does not affect speed."""
    random, distinct = np.random.default_rng(0), 509
    few: NDArray[Any]
    if kind in UNITS:
        weights, size = gguf.GGML_QUANT_SIZES[kind]
        few = random.integers(
            256, size=(distinct, columns // weights, size), dtype="u1"
        )
        at, units = UNITS[kind]
        few[..., at : at + 2 * len(units)] = np.array(units, np.float16).view("u1")
        few = few.reshape(distinct, -1)
    else:
        values = random.standard_normal((distinct, columns), np.float32) * 0.02
        few = gguf.quantize(values, kind)
    return few[np.arange(rows) % distinct]


def add_header(writer: gguf.GGUFWriter, shape: Shape) -> None:
    writer.add_block_count(shape.layers)
    writer.add_context_length(131072)
    writer.add_embedding_length(shape.width)
    writer.add_feed_forward_length(shape.hidden)
    writer.add_head_count(HEADS)
    writer.add_head_count_kv(KEY_HEADS)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_rope_freq_base(500000.0)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("gpt-2")
    writer.add_token_list(["a", "b", "ab", *(f"t{n}" for n in range(VOCABULARY - 3))])
    writer.add_token_types([gguf.TokenType.NORMAL] * VOCABULARY)
    writer.add_token_merges(["a b"])


def add_model(writer: gguf.GGUFWriter, shape: Shape, format_name: str) -> None:
    """Q4_K_M has Q6_K for the output, and for two matrices in half of the layers."""
    add_header(writer, shape)
    usual, fine = Kind.Q4_K, Kind.Q6_K
    if format_name != "q4_k_m":
        usual = fine = Kind[format_name.upper()]
    width, hidden = shape.width, shape.hidden
    keys, eighth = width // HEADS * KEY_HEADS, shape.layers // 8

    def add(name: str, rows: int, columns: int, kind: Kind = usual) -> None:
        writer.add_tensor(f"{name}.weight", matrix(rows, columns, kind), raw_dtype=kind)

    def add_gains(name: str) -> None:
        writer.add_tensor(f"{name}.weight", np.ones(width, np.float32))

    if not shape.is_tied:
        add("token_embd", VOCABULARY, width)
    add("token_embd" if shape.is_tied else "output", VOCABULARY, width, fine)
    add_gains("output_norm")
    for layer in range(shape.layers):
        is_fine = not eighth <= layer < 7 * eighth or (layer - eighth) % 3 == 2
        add_gains(f"blk.{layer}.attn_norm")
        add(f"blk.{layer}.attn_q", width, width)
        add(f"blk.{layer}.attn_k", keys, width)
        add(f"blk.{layer}.attn_v", keys, width, fine if is_fine else usual)
        add(f"blk.{layer}.attn_output", width, width)
        add_gains(f"blk.{layer}.ffn_norm")
        add(f"blk.{layer}.ffn_gate", hidden, width)
        add(f"blk.{layer}.ffn_up", hidden, width)
        add(f"blk.{layer}.ffn_down", width, hidden, fine if is_fine else usual)
