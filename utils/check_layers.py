"""Checks that a folder includes only the folders that it is declared to use.

The CMakeLists.txt at the top of the tree declares each folder, on lines such as

    runtime_layer(Bytecode USES Memory Abi)
    compiler_layer(Transforms/Tile USES Analysis)

A folder may include itself, what it uses, and what those may include. It may
use only folders that are declared before it, so they form no cycle. A file
belongs to the innermost declared folder around it. Files at the top of the
tree, and those in its include/, are open to all and may include no folder.
"""

import argparse
import graphlib
import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

DECLARATION = re.compile(r"^\w+_layer\(\s*([\w/]+)(?:\s+USES\s([^)]*))?", re.MULTILINE)
INCLUDE = re.compile(r'^\s*(?:#\s*)?include\s*"([^"]+)"')
SUFFIXES = {".c", ".cpp", ".h", ".inc", ".td"}


@dataclass(frozen=True)
class Tree:
    sources: Path
    headers: Path | None
    # For each folder, those that it may include.
    allowed: dict[str, set[str]]

    def roots(self) -> list[Path]:
        return [self.sources, self.headers] if self.headers else [self.sources]

    def folder_of(self, path: Path) -> str | None:
        """None for a file that is open to all. The folder may be undeclared."""
        for root in filter(path.is_relative_to, self.roots()):
            folders = [str(parent) for parent in path.relative_to(root).parents][:-1]
            if folders and folders[-1] != "include":
                return next((f for f in folders if f in self.allowed), folders[0])
        return None

    def resolve(self, name: str, includer: Path) -> Path | None:
        """A generated header does not exist here, but its folder does."""
        bases = [includer.parent, self.sources, self.sources / "include"]
        bases += [self.headers.parent] if self.headers else []
        paths = [Path(os.path.normpath(base / name)) for base in bases]
        found = [path for path in paths if path.exists()]
        found += [path for path in paths if "/" in name and path.parent.is_dir()]
        return found[0] if found else None


def read_layers(declarations: Path) -> dict[str, set[str]]:
    allowed: dict[str, set[str]] = {}
    for folder, uses in DECLARATION.findall(declarations.read_text()):
        reached = {folder}
        for used in uses.split():
            if used not in allowed:
                sys.exit(f"{declarations}: declare {used} before {folder} uses it")
            reached |= allowed[used]
        allowed[folder] = reached
    return allowed


def includes_of(path: Path, tree: Tree) -> Iterator[tuple[int, Path]]:
    for number, line in enumerate(path.read_text().splitlines(), 1):
        if (match := INCLUDE.match(line)) and (found := tree.resolve(match[1], path)):
            yield number, found


def find_problems(tree: Tree) -> Iterator[str]:
    graph: dict[Path, set[Path]] = {}
    files = (path for root in tree.roots() for path in sorted(root.rglob("*")))
    for path in (path for path in files if path.suffix in SUFFIXES):
        own = tree.folder_of(path)
        if own and own not in tree.allowed:
            yield f"{path}: the folder {own} is not declared"
            continue
        for number, included in includes_of(path, tree):
            graph.setdefault(path, set()).add(included)
            other = tree.folder_of(included)
            if other and not (own and other in tree.allowed[own]):
                yield f"{path}:{number}: {own or 'this file'} may not include {other}"
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        yield "a cycle of includes: " + ", ".join(map(str, error.args[1]))


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sources", type=Path, help="such as runtime or lib")
    parser.add_argument(
        "--headers",
        type=Path,
        help="a tree with the same folders, such as include/tornado",
    )
    options = parser.parse_args()
    sources = options.sources.resolve()
    headers = options.headers.resolve() if options.headers else None
    tree = Tree(sources, headers, read_layers(sources / "CMakeLists.txt"))
    problems = list(find_problems(tree))
    for problem in problems:
        print(problem)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
