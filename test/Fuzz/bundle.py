"""A folder of built batches, which runs on a machine that has a GPU and Python but no
Clang."""

from __future__ import annotations

import json
import shutil
from pathlib import Path

from batches import Executable

MANIFEST = "manifest.json"


def write(folder: Path, executables: list[Executable], compiler: Path) -> None:
    """Adds the runtime, this fuzzer and a list of the executables to the folder that
    holds them."""
    for library in (compiler.resolve().parent.parent / "lib").glob("libtornado.so.*"):
        shutil.copy(library, folder)
    unused = shutil.ignore_patterns("*.h", "*.test", "__pycache__")
    shutil.copytree(Path(__file__).parent, folder, ignore=unused, dirs_exist_ok=True)
    entries = [
        {"file": each.path.name, "level": each.level, "seeds": each.seeds}
        for each in executables
    ]
    (folder / MANIFEST).write_text(json.dumps(entries))


def read(folder: Path) -> list[Executable]:
    entries = json.loads((folder / MANIFEST).read_text())
    return [
        Executable(folder / entry["file"], entry["level"], entry["seeds"])
        for entry in entries
    ]
