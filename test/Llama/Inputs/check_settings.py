"""Checks that each setting in a file's header is either followed or refused."""

import array
import subprocess
import sys
from pathlib import Path

import reference
import tiny

path, logits = Path(sys.argv[1] + ".gguf"), Path(sys.argv[1] + ".logits")
PROMPT = "ABCDEFG"
SIZE = len(tiny.vocabulary("chatml")[0])
TENSORS = tiny.make_tensors(["f16"], SIZE)
BLOCKS = tiny.make_tensors(["q8_0"], SIZE)
ROPE, WORDS = "llama.rope.", "tokenizer.ggml."


def run(changes, *options, program="llama-sequential", tensors=TENSORS):
    """A value of None removes its key."""
    header = tiny.make_header("chatml") | changes
    header = {key: value for key, value in header.items() if value is not None}
    path.write_bytes(tiny.serialize(header, tensors))
    return subprocess.run(
        [program, "--model", path, *options], capture_output=True, check=False
    )


def output(changes, *options, **more):
    done = run(changes, *options, **more)
    assert done.returncode == 0, (changes, done.stderr)
    return done.stdout


def expect_logits(changes, program="llama-sequential", **rope):
    options = ["--raw", "--prompt", PROMPT, "--max-tokens=1", "--logits", logits]
    output(changes, *options, program=program)
    expected = reference.logits(TENSORS, PROMPT.encode(), **rope)
    actual = array.array("f", logits.read_bytes())
    assert reference.distance(actual, expected) < 5e-3, changes


expect_logits({ROPE + "scaling.factor": 4.0}, stretch=4)
expect_logits({ROPE + "scale_linear": 4.0}, stretch=4)
expect_logits({ROPE + "scale_linear": 4.0, ROPE + "scaling.factor": 2.0}, stretch=2)
expect_logits({ROPE + "scaling.factor": 4.0, ROPE + "scaling.type": "none"})
expect_logits({ROPE + "scaling.factor": 0.0})
expect_logits({ROPE + "scaling.attn_factor": 1.5}, gain=1.5)
expect_logits({"general.alignment": 24}, program="llama-tornado")
expect_logits(
    {
        "general.type": "model",
        "general.quantization_version": 2,
        "llama.vocab_size": SIZE,
        "llama.expert_count": 0,
        "llama.attention.value_length": tiny.HEAD,
        "llama.tensor_data_layout": "Meta AI original pth",
        ROPE + "scaling.original_context_length": 50,
        WORDS + "add_space_prefix": 0,
        "community.table": [[1, 2], [3]],
    }
)

for key, value in {
    "general.type": "adapter",
    "general.quantization_version": 1,
    "general.sampling.temp": -1.0,
    "llama.vocab_size": SIZE + 1,
    "llama.expert_count": 8,
    "llama.logit_scale": 0.5,
    "llama.attention.causal": 0,
    "llama.attention.clamp_kqv": 8.0,
    "llama.attention.scale": 0.5,
    "llama.attention.value_length": 8,
    "llama.tensor_data_layout": "other",
    ROPE + "scaling.alpha": 2.0,
    WORDS + "add_space_prefix": 1,
    WORDS + "suppress_tokens": [1],
}.items():
    done = run({key: value}, "--prompt", "hi", tensors=BLOCKS)
    assert done.returncode == 1 and f"'{key}'" in done.stderr.decode(), key

done = run({"llama.attention.sliding_window": 6}, "--raw", "--prompt", PROMPT)
assert b"the context holds 6" in done.stderr

chat = ["--tokenize", "--prompt", "hello <|im_end|>"]
assert output({WORDS + "token_type": None}, *chat) == output({}, *chat)
ends = {WORDS + "add_eos_token": 1, WORDS + "eos_token_id": 269}
assert output(ends, "--tokenize", "--raw", "--prompt", "A") == b"65 269\n"
assert output(ends, *chat) == output({}, *chat)

draw = ["--raw", "--prompt", PROMPT, "--max-tokens=12", "--seed=1"]
greedy, usual = output({}, *draw, "--temperature=0"), output({}, *draw)
assert greedy != usual
assert output({"general.sampling.temp": 0.0}, *draw) == greedy
assert output({"general.sampling.top_p": 0.0}, *draw) == greedy
assert output({"general.sampling.temp": 0.0}, *draw, "--temperature=0.7") == usual
assert b"'general.sampling.top_k'" in run({"general.sampling.top_k": 5}, *draw).stderr

unscaled = reference.logits(TENSORS, PROMPT.encode())
first = unscaled.index(max(unscaled))
for name in ("eos", "eot", "eom"):
    assert output({f"{WORDS}{name}_token_id": first}, *draw, "--temperature=0") == b"\n"
