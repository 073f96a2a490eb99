"""Damages each count, length and offset in the header of a file of 4 GiB, which is
mostly a hole. Each must be refused within 256 MiB of memory."""

import os
import resource
import struct
import subprocess
import sys
from pathlib import Path

import tiny

path = Path(sys.argv[1])
header = {"general.bytes": "mark"} | tiny.make_header("chatml", layers=1)
tensors = tiny.make_tensors(["q8_0"], len(header["tokenizer.ggml.tokens"]), layers=1)
# It becomes an empty array of bytes, each of which could take 8 in memory.
sound = tiny.serialize(header, tensors).replace(
    struct.pack("<IQ", 8, 4) + b"mark", struct.pack("<IIQ", 9, 0, 0)
)


def run(data, size):
    path.write_bytes(data)
    os.truncate(path, size)
    command = ["llama-tornado", "--model", path, "--tokenize", "--prompt", "hi"]
    return subprocess.run(command, capture_output=True, check=False, text=True)


def after(name):
    return sound.index(name.encode()) + len(name)


places = {
    "tensor count": 8,
    "key count": 16,
    "key length": 24,
    "byte count": after("general.bytes") + 8,
    "text length": after("tokenizer.chat_template") + 4,
    "token count": after("tokenizer.ggml.tokens") + 8,
    "token length": after("tokenizer.ggml.tokens") + 16,
    "type count": after("tokenizer.ggml.token_type") + 8,
    "merge count": after("tokenizer.ggml.merges") + 8,
    "name length": sound.index(b"token_embd.weight") - 8,
    "columns": after("token_embd.weight") + 4,
    "rows": after("token_embd.weight") + 12,
    "offset": after("blk.0.attn_q.weight") + 24,
}
assert run(sound, len(sound)).returncode == 0
resource.setrlimit(resource.RLIMIT_DATA, (256 << 20, 256 << 20))
for place, at in places.items():
    (old,) = struct.unpack_from("<Q", sound, at)
    for new in {max(old - 1, 1), old + 1, old + 32, 60000, 4 << 20, 1 << 29, 1 << 62}:
        done = run(sound[:at] + struct.pack("<Q", new) + sound[at + 8 :], 4 << 30)
        assert done.returncode == 1, (place, new, done.stderr)
        assert f"error: '{path}': " in done.stderr, (place, new, done.stderr)
path.unlink()
