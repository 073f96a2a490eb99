"""Times llama-tornado beside transformers on one NVIDIA GPU, in one run.

The models are random, and named as `utils/dev model --random` names them. It needs
PyTorch and transformers.
"""

import argparse
import importlib
import re
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

PROMPT, ANSWER, DEPTH = 512, 64, 8192
# The width, the hidden width and the layers.
SHAPES = {"1b": (2048, 8192, 16), "8b": (4096, 14336, 32)}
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


def peer_speeds(shape: str) -> tuple[float, float]:
    """Tokens a second of a prompt in F16: as it comes, and with compiled layers in a
    CUDA graph. Neither stores a cache."""
    width, hidden, layers = SHAPES[shape]
    config = transformers.LlamaConfig(
        vocab_size=128256,
        hidden_size=width,
        intermediate_size=hidden,
        num_hidden_layers=layers,
        num_attention_heads=32,
        num_key_value_heads=8,
    )
    with torch.device("cuda"):
        model = transformers.AutoModelForCausalLM.from_config(config, dtype=torch.half)
        positions = torch.arange(PROMPT)[None]
    inner = model.eval().model

    def read() -> Any:
        stream = inner.embed_tokens(positions)
        turns = inner.rotary_emb(stream, positions)
        for layer in inner.layers:
            stream = layer(stream, position_embeddings=turns)
        return model.lm_head(inner.norm(stream[:, -1])).argmax()

    with torch.no_grad():
        plain = median_seconds(
            lambda: model(positions, use_cache=False, logits_to_keep=1), 5
        )
        for layer in inner.layers:
            layer.compile(dynamic=False)
        read()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            read()
        return PROMPT / plain, PROMPT / median_seconds(graph.replay, 5)


def our_figures(program: str, model: Path, *options: str) -> list[float]:
    """Tokens a second of the prompt and of generation, and GB/s of weights."""
    command = [program, f"--model={model}", "--bench", "--temperature=0", f"-n{ANSWER}"]
    output = subprocess.check_output([*command, *options], text=True)
    return [float(figure) for figure in re.findall(r"([\d.]+) \w+/s", output)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the path of llama-tornado")
    parser.add_argument("models", nargs="+", type=Path)
    options = parser.parse_args()
    shapes = [model.name.removeprefix("random-")[:2] for model in options.models]
    if not SHAPES.keys() >= set(shapes):
        parser.error("a model's name must start with random-1b or random-8b")
    bandwidth = copy_bandwidth()
    print(f"{torch.cuda.get_device_name()}: copies at {bandwidth:.0f} GB/s")
    peers = {shape: peer_speeds(shape) for shape in sorted(set(shapes))}
    for shape, (plain, best) in peers.items():
        print(
            f"transformers {transformers.__version__}, {shape}: a prompt at "
            f"{plain:.0f} tokens/s, and {best:.0f} when compiled"
        )
    for model, shape in zip(options.models, shapes, strict=True):
        fastest = (options.program, model, "--ptx", "--cuda-graphs")
        prompt, speed, rate = our_figures(*fastest)
        deep = our_figures(*fastest, f"--depth={DEPTH}")[1]
        opencl = our_figures(options.program, model, "--opencl")[1]
        plain, best = peers[shape]
        print(
            f"{model.name}: a prompt at {prompt:.0f} tokens/s, {prompt / plain:.2f} of "
            f"transformers and {prompt / best:.2f} of it compiled; generation at "
            f"{speed:.0f}, {rate / bandwidth:.0%} of the copy rate; {deep / speed:.2f} "
            f"of that after {DEPTH} tokens, and {opencl / speed:.2f} on OpenCL",
            flush=True,
        )


if __name__ == "__main__":
    main()
