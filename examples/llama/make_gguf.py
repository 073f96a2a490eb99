"""Makes a GGUF file from a Llama 3.x or SmolLM2 model in Hugging Face's layout."""

import argparse
import json
import math
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import huggingface_hub
import made_up
import ml_dtypes  # noqa: F401 (lets NumPy read bfloat16)
import numpy as np
import safetensors
from numpy.typing import NDArray

Config = dict[str, Any]
Tensors = Iterator[tuple[str, NDArray[Any]]]

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
FORMATS = ["f16", "bf16", "f32", "q8_0", "q5_1", "q5_0", "q4_1", "q4_0"]
# A GGUF file of this architecture cannot say anything else.
USUAL_SETTINGS: Config = {
    "hidden_act": "silu",
    "partial_rotary_factor": 1,
}


class ModelError(Exception):
    """The source is not a model that llama-tornado can run."""


def head_width(config: Config) -> int:
    usual = config["hidden_size"] // config["num_attention_heads"]
    return int(config.get("head_dim") or usual)


def add_rope(writer: gguf.GGUFWriter, config: Config) -> None:
    rope = config.get("rope_parameters") or config.get("rope_scaling") or {}
    base = float(rope.get("rope_theta") or config.get("rope_theta") or 1e4)
    if rope.get("partial_rotary_factor", 1) != 1:
        raise ModelError("RoPE over a part of each head is not supported")
    width = head_width(config)
    writer.add_rope_freq_base(base)
    writer.add_rope_dimension_count(width)
    kind = rope.get("rope_type", rope.get("type", "default"))
    if kind == "linear":
        writer.add_rope_scaling_type(gguf.RopeScalingType.LINEAR)
        writer.add_rope_scaling_factor(rope["factor"])
    elif kind == "llama3":
        # Pairs that turn few times over the original context are slowed down.
        frequencies = base ** (-np.arange(0, width, 2) / width)
        turns = rope["original_max_position_embeddings"] * frequencies / math.tau
        speeds = np.interp(
            turns,
            [rope["low_freq_factor"], rope["high_freq_factor"]],
            [1 / rope["factor"], 1],
        )
        writer.add_tensor("rope_freqs.weight", (1 / speeds).astype(np.float32))
    elif kind != "default":
        raise ModelError(f"RoPE scaling '{kind}' is not supported")


def add_sizes(writer: gguf.GGUFWriter, config: Config) -> None:
    if config.get("model_type") != "llama":
        raise ModelError(f"its architecture is '{config.get('model_type')}', not llama")
    for key, supported in USUAL_SETTINGS.items():
        if config.get(key, supported) not in (supported, None):
            raise ModelError(f"its '{key}' is {config[key]}, not {supported}")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_key_length(head_width(config))
    writer.add_value_length(head_width(config))
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    add_rope(writer, config)


def add_tokenizer(writer: gguf.GGUFWriter, folder: Path, size: int) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    steps = json.dumps(tokenizer["pre_tokenizer"])
    if "ByteLevel" not in steps:
        raise ModelError("its tokenizer is not byte-level BPE")
    if '"Split"' in steps and "{1,3}" not in steps:
        raise ModelError("its pre-tokenizer is neither Llama 3's nor SmolLM2's")
    if tokenizer.get("normalizer") or '"add_prefix_space": true' in steps:
        raise ModelError("its tokenizer changes the text before it splits it")
    tokens = [f"[PAD{number}]" for number in range(size)]
    types = [gguf.TokenType.UNUSED] * size
    for text, number in tokenizer["model"]["vocab"].items():
        tokens[number], types[number] = text, gguf.TokenType.NORMAL
    for added in tokenizer["added_tokens"]:
        tokens[added["id"]] = added["content"]
        types[added["id"]] = (
            gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        )
    plain = "smollm" if "Digits" in steps else "gpt-2"
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("llama-bpe" if '"Split"' in steps else plain)
    writer.add_token_list(tokens)
    writer.add_token_types(types)
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer, quiet=True)


def stored_tensors(folder: Path, config: Config) -> Tensors:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    paths = sorted(folder.glob("*.safetensors"))
    if not paths:
        raise ModelError("it has no safetensors file")
    for path in paths:
        with safetensors.safe_open(path, "numpy") as file:  # type: ignore[no-untyped-call,unused-ignore]
            for key in file.offset_keys():
                name = names.get_name(key, try_suffixes=[".weight"])
                if name is None:
                    raise ModelError(f"'{key}' is not part of the Llama architecture")
                values = file.get_tensor(key).astype(np.float32)
                # GGUF has the two elements that RoPE turns together side by side.
                if ".attn_q." in name or ".attn_k." in name:
                    halves = values.reshape(
                        -1, 2, head_width(config) // 2, values.shape[1]
                    )
                    values = halves.swapaxes(1, 2).reshape(values.shape)
                yield name, values


def fetch(source: str) -> Path:
    if Path(source).is_dir():
        return Path(source)
    wanted = [
        "config.json",
        "tokenizer*.json",
        "chat_template.jinja",
        "model*.safetensors",
    ]
    return Path(huggingface_hub.snapshot_download(source, allow_patterns=wanted))


def convert(writer: gguf.GGUFWriter, source: str, format_name: str) -> None:
    if format_name not in FORMATS:
        raise ModelError(f"llama.cpp's llama-quantize makes {format_name} from f16")
    kind = gguf.GGMLQuantizationType[format_name.upper()]
    folder = fetch(source)
    config = json.loads((folder / "config.json").read_bytes())
    add_sizes(writer, config)
    add_tokenizer(writer, folder, config["vocab_size"])
    for name, values in stored_tensors(folder, config):
        if values.ndim > 1:
            writer.add_tensor(name, gguf.quantize(values, kind), raw_dtype=kind)
        else:
            writer.add_tensor(name, values)


def write(options: argparse.Namespace, output: Path) -> None:
    partial = output.with_name(output.name + ".part")
    writer = gguf.GGUFWriter(partial, "llama")
    if options.random:
        made_up.add_model(writer, made_up.SHAPES[options.random], options.format)
    else:
        convert(writer, options.source, options.format)
    output.parent.mkdir(parents=True, exist_ok=True)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    partial.replace(output)


def main() -> None:
    parser = argparse.ArgumentParser(prog="utils/dev model", description=__doc__)
    sources = parser.add_mutually_exclusive_group()
    sources.add_argument(
        "source",
        nargs="?",
        default=DEFAULT_MODEL,
        help="a name on Hugging Face, or a folder (default: %(default)s)",
    )
    sources.add_argument(
        "--random",
        nargs="?",
        const="1b",
        choices=made_up.SHAPES,
        type=str.lower,
        help="random weights in the shape of Llama-3.2-1B or Llama-3-8B, for --bench",
    )
    parser.add_argument(
        "--format",
        choices=[*FORMATS, "q4_k_m"],
        default="f16",
        type=str.lower,
        help="the last only with --random",
    )
    parser.add_argument("-o", "--output", type=Path, help="default: NAME-FORMAT.gguf")
    options = parser.parse_args()
    name = Path(options.source).resolve().name
    if options.random:
        name = f"random-{options.random}"
    output = options.output or Path(f"{name}-{options.format}.gguf")
    try:
        write(options, output)
    except KeyError as error:
        sys.exit(f"cannot convert '{options.source}': its configuration lacks {error}")
    except (ModelError, OSError, ValueError, gguf.QuantError) as error:
        sys.exit(f"cannot convert '{options.source}': {error}")
    print(output)


if __name__ == "__main__":
    main()
