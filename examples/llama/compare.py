"""Checks llama-tornado against transformers, which it needs, with PyTorch.

Token ids must be equal, logits must agree within rounding, and greedy answers may
part only at a near tie.
"""

import argparse
import importlib
import random
import subprocess
import sys
import tempfile
from typing import Any

STEPS = 32
# Of the largest logit.
TOLERANCE = 0.005
QUESTIONS = [
    "Explain quantum computing",
    "Write a Python function that reverses a string.",
    "Describe how bread is made, step by step.",
    "Write a story about a café in Zürich that is called « 你好 ».",
    "Summarise this. " + "The river rose and the town moved uphill. " * 20,
]
TEXTS = [
    *QUESTIONS,
    "  two spaces, a\ttab,\r\nCRLF\n\n\nand trailing   ",
    "I'm sure they'LL say it's 1234567.89 or ١٢٣ or ½",
    "naïve café, Straße, Привет, γειά, שלום, مرحبا, नमस्ते, 日本語, 한국어",
    "👩‍👩‍👧 🇫🇷 e\u0301 \u00a0\u2003\u180e\u0085\ufeff\x01\x04",
    "<|im_start|>user\nint main() { return a[i]->b; }<|im_end|>",
    "a" * 3000,
]
torch = importlib.import_module("torch")
transformers = importlib.import_module("transformers")


def ids_of(command: list[str], *options: str) -> list[int]:
    output = subprocess.check_output([*command, "--tokenize", *options])
    return [int(word) for word in output.split()]


def check_tokens(command: list[str], tokenizer: Any) -> bool:
    dice, pool = random.Random(0), " ".join(TEXTS[:-1])
    starts = [[dice.randrange(len(pool)) for _ in range(60)] for _ in range(40)]
    texts = TEXTS + ["".join(pool[at : at + 3] for at in some) for some in starts]
    wrong = [
        text
        for text in texts
        if ids_of(command, "--raw", "--prompt", text) != tokenizer.encode(text)
    ]
    print(f"token ids are equal for {len(texts) - len(wrong)} of {len(texts)} texts")
    for text in wrong:
        print(f"  not for {text!r}")
    return not wrong


def check_answer(command: list[str], question: str, tokenizer: Any, model: Any) -> bool:
    prompt = ids_of(command, "--prompt", question)
    text = tokenizer.apply_chat_template(
        [{"role": "user", "content": question}],
        add_generation_prompt=True,
        tokenize=False,
    )
    is_laid_out_alike = prompt == tokenizer.encode(text, add_special_tokens=False)
    with tempfile.NamedTemporaryFile() as file:
        options = ["--temperature=0", f"--max-tokens={STEPS}", f"--logits={file.name}"]
        subprocess.run(
            [*command, "--prompt", question, *options], capture_output=True, check=True
        )
        ours = torch.frombuffer(bytearray(file.read()), dtype=torch.float32)
    ours = ours.view(-1, model.config.vocab_size)
    answer = ours.argmax(-1)
    with torch.no_grad():
        theirs = model(torch.tensor([prompt + answer[:-1].tolist()])).logits
    theirs = theirs[0, len(prompt) - 1 :]
    error = float((ours - theirs).abs().max())
    print(
        f"{question[:30]!r}: {len(prompt)} tokens, laid out "
        f"{'alike' if is_laid_out_alike else 'otherwise'}; "
        f"{int((theirs.argmax(-1) == answer).sum())} of {len(answer)} choices agree; "
        f"logits of up to {float(theirs.abs().max()):.0f} differ by up to {error:.1e}"
    )
    return bool(is_laid_out_alike) and error < TOLERANCE * float(theirs.abs().max())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the path of llama-tornado")
    parser.add_argument("file", help="a GGUF file in F16 or F32")
    parser.add_argument("source", help="the model that it was made from")
    options = parser.parse_args()
    command = [options.program, "--model", options.file]
    tokenizer = transformers.PreTrainedTokenizerFast.from_pretrained(options.source)
    model = transformers.AutoModelForCausalLM.from_pretrained(
        options.source, dtype=torch.float32
    )
    results = [check_tokens(command, tokenizer)]
    results += [check_answer(command, text, tokenizer, model) for text in QUESTIONS]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
