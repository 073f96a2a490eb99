"""Times llama-tornado beside transformers on one NVIDIA GPU, in one run.

The models are random, in the shape of Llama-3.2-1B: `utils/dev model --random`.
Both sides generate greedily from an empty context, and bring each token to the
host. It needs PyTorch and transformers.
"""

import argparse
import importlib
import re
import statistics
import subprocess
import time
from collections.abc import Callable
from typing import Any

TOKENS = 128
# The first is llama-tornado's default, and the last its fastest.
WAYS = [["--opencl"], ["--ptx"], ["--ptx", "--cuda-graphs"]]
torch = importlib.import_module("torch")
transformers = importlib.import_module("transformers")


def median_seconds(work: Callable[[], object], runs: int) -> float:
    """The first two runs are not counted."""
    times = []
    for _ in range(runs + 2):
        torch.cuda.synchronize()
        start = time.perf_counter()
        work()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return statistics.median(times[2:])


def copy_bandwidth() -> float:
    """In GB/s, of the bytes read and the bytes written together."""
    source = torch.ones(1 << 30, device="cuda")
    target = torch.empty_like(source)
    return float(
        2 * source.nbytes / median_seconds(lambda: target.copy_(source), 9) / 1e9
    )


def peer_speed() -> float:
    """A bare loop over a compiled step, which is faster than `generate`."""
    config = transformers.LlamaConfig(
        vocab_size=128256,
        hidden_size=2048,
        intermediate_size=8192,
        num_hidden_layers=16,
        num_attention_heads=32,
        num_key_value_heads=8,
        tie_word_embeddings=True,
    )
    with torch.device("cuda"):
        model = transformers.LlamaForCausalLM(config).half().eval()
    cache = transformers.StaticCache(config=config, max_cache_len=TOKENS)
    positions = torch.arange(TOKENS, device="cuda").view(-1, 1)
    first = torch.ones((1, 1), dtype=torch.long, device="cuda")

    def step(token: Any, position: Any) -> Any:
        output = model(
            token,
            position_ids=position[None],
            cache_position=position,
            past_key_values=cache,
        )
        return output.logits.argmax(-1)

    compiled = torch.compile(step, mode="reduce-overhead", fullgraph=True)

    def generate() -> None:
        cache.reset()
        token = first
        for position in positions:
            token = compiled(token, position).clone()
            token.item()

    with torch.no_grad():
        # This allocates the cache, which must not happen in a CUDA graph.
        step(first, positions[0])
        return TOKENS / median_seconds(generate, 3)


def our_figures(program: str, model: str, way: list[str]) -> list[float]:
    """Tokens a second of the prompt and of generation, and GB/s of weights."""
    command = [program, "--model", model, "--bench", "--temperature", "0", *way]
    output = subprocess.check_output([*command, f"--max-tokens={TOKENS}"], text=True)
    return [float(figure) for figure in re.findall(r"([\d.]+) \w+/s", output)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the path of llama-tornado")
    parser.add_argument("models", nargs="+")
    options = parser.parse_args()
    bandwidth, peer = copy_bandwidth(), peer_speed()
    print(f"{torch.cuda.get_device_name()}: copies at {bandwidth:.0f} GB/s")
    print(f"transformers {transformers.__version__} in F16: {peer:.0f} tokens/s")
    for model in options.models:
        for way in WAYS:
            prompt, speed, rate = our_figures(options.program, model, way)
            print(
                f"{model} {' '.join(way)}: {speed:.0f} tokens/s, {speed / peer:.2f} of "
                f"transformers, {rate / bandwidth:.0%} of the copy rate; "
                f"prompt {prompt:.0f} tokens/s",
                flush=True,
            )


if __name__ == "__main__":
    main()
