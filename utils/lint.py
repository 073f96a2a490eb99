"""Runs clang-format, clang-tidy, ruff and mypy. Any finding is a failure.

clang-tidy needs a finished build, for generated and precompiled headers. It is
slow, so a file that passed is not checked again until it or the checks change.
A changed header is checked through one file that includes it.
"""

import argparse
import functools
import hashlib
import itertools
import json
import os
import re
import shlex
import subprocess
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TESTS = ROOT / "test"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "tornado-lint")
TIDY = "clang-tidy-22"
INCLUDE = re.compile(rb'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)
# Such a test is meant not to compile, or is several files in one.
NOT_A_PROGRAM = re.compile(rb"expected-error|RUN: split-file")
# What tornado-cc puts on the include path for a flag.
OWN_HEADERS = {b"--openacc-loops": "openacc", b"--stdpar": "stdpar"}


@dataclass(frozen=True)
class Unit:
    """A source file and how to parse it."""

    source: Path
    flags: tuple[str, ...]
    directory: Path = ROOT


def project_files() -> Iterator[Path]:
    for folder, children, names in os.walk(ROOT):
        children[:] = [
            child
            for child in children
            if not child.startswith(".")
            and not (Path(folder) == ROOT and child.startswith("build"))
        ]
        yield from (Path(folder, name) for name in names)


def built_units(build: Path) -> dict[Path, Unit]:
    units = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = Path(entry["file"]).resolve()
        words = shlex.split(entry["command"])
        if "-o" in words:
            flags = tuple(words[1 : words.index("-o")])
            units[source] = Unit(source, flags, Path(entry["directory"]))
    return units


def unit_for(source: Path, built: dict[Path, Unit], build: Path) -> Unit | None:
    """Files that tornado-cc builds are parsed as plain C or C++."""
    if source in built:
        return built[source]
    if source.is_relative_to(TESTS) and NOT_A_PROGRAM.search(source.read_bytes()):
        return None
    standard = "-std=c2x" if source.suffix == ".c" else "-std=c++20"
    folders = [f"-I{ROOT / 'runtime'}", f"-I{ROOT / 'runtime' / 'include'}"]
    for flag, folder in OWN_HEADERS.items():
        if flag in source.read_bytes():
            folders.append(f"-I{ROOT / 'headers' / folder}")
    if b"<mpi.h>" in source.read_bytes():
        found = subprocess.check_output(["mpicc", "--showme:incdirs"], text=True)
        folders += [f"-isystem{folder}" for folder in found.split()]
    if b"<nanobind/" in source.read_bytes():
        packages = Path(sysconfig.get_path("purelib"))
        folders.append(f"-isystem{packages / 'nanobind' / 'include'}")
        folders.append(f"-isystem{sysconfig.get_path('include')}")
    for named in re.findall(rb"-isystem ([/%]\S+)", source.read_bytes()):
        folder = os.fsdecode(named).replace("%buildtree", str(build))
        folders.append(f"-isystem{folder}")
    return Unit(source, (standard, *folders))


def search_path(unit: Unit, build: Path) -> list[Path]:
    folders = [flag[2:] for flag in unit.flags if flag.startswith("-I")]
    folders += [b for a, b in itertools.pairwise(unit.flags) if a == "-isystem"]
    resolved = [(unit.directory / folder).resolve() for folder in folders]
    return [f for f in resolved if f.is_relative_to(ROOT) or f.is_relative_to(build)]


def inputs_of(unit: Unit, build: Path) -> list[Path]:
    """The project's files that the unit may read, whichever way an #if goes."""
    folders = search_path(unit, build)
    pending = [unit.source]
    pending += [Path(flag) for flag in unit.flags if flag.endswith("cmake_pch.hxx")]
    found: set[Path] = set()
    while pending:
        path = pending.pop()
        if not path.is_file() or (path := path.resolve()) in found:
            continue
        found.add(path)
        for name in INCLUDE.findall(path.read_bytes()):
            pending += [folder / name.decode() for folder in [path.parent, *folders]]
    return sorted(found)


@functools.cache
def tidy_version() -> bytes:
    return subprocess.check_output([TIDY, "--version"]).splitlines()[0]


@functools.cache
def pass_mark(path: Path, build: Path) -> Path:
    """Leaves out the checkout's own path, so that checkouts share results."""
    name = path.relative_to(build if path.is_relative_to(build) else ROOT)
    settings = [folder / ".clang-tidy" for folder in path.parents]
    parts = [tidy_version(), os.fsencode(name), path.read_bytes()]
    parts += [each.read_bytes() for each in settings if each.is_file()]
    return CACHE / hashlib.sha256(b"\0".join(parts)).hexdigest()


def units_to_check(units: list[Unit], build: Path) -> list[Unit]:
    """The changed ones, and enough others to reach each changed header."""
    chosen = []
    reached: set[Path] = set()
    for unit in sorted(units, key=lambda unit: pass_mark(unit.source, build).exists()):
        new = {
            path
            for path in inputs_of(unit, build)
            if path not in reached and not pass_mark(path, build).exists()
        }
        if new or not pass_mark(unit.source, build).exists():
            chosen.append(unit)
            reached |= new
    return chosen


def run(command: Sequence[str | Path], directory: Path = ROOT) -> bool:
    """Prints the command's output only if it fails."""
    done = subprocess.run(
        command,
        cwd=directory,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        check=False,
    )
    if done.returncode:
        print(done.stdout, end="", flush=True)
    return done.returncode == 0


def tidy(unit: Unit, build: Path) -> bool:
    flags = [*unit.flags, "-Wno-unknown-attributes"]
    if not run([TIDY, "--quiet", unit.source, "--", *flags], unit.directory):
        return False
    CACHE.mkdir(parents=True, exist_ok=True)
    for path in inputs_of(unit, build):
        pass_mark(path, build).touch()
    return True


def tidy_all(sources: list[Path], build: Path, jobs: int) -> bool:
    built = built_units(build)
    units = [unit for source in sources if (unit := unit_for(source, built, build))]
    units = units_to_check(units, build)
    with ThreadPoolExecutor(jobs) as pool:
        results = list(pool.map(lambda unit: tidy(unit, build), units))
    return all(results)


def lint(files: list[Path], build: Path, jobs: int, with_tidy: bool) -> list[str]:
    """Returns the names of the tools that found something."""

    def ending(*suffixes: str) -> list[Path]:
        return [path for path in files if path.suffix in suffixes]

    python = ending(".py")
    typed = [
        path
        for path in python
        if not path.is_relative_to(TESTS) or path.is_relative_to(TESTS / "Support")
    ]
    tools = [
        ("clang-format-22 --dry-run --Werror", ending(".c", ".cpp", ".cu", ".h")),
        ("ruff check", python),
        ("ruff format --diff", python),
        ("mypy --strict", typed),
    ]
    failed = [
        tool for tool, paths in tools if paths and not run([*tool.split(), *paths])
    ]
    if with_tidy and not tidy_all(ending(".c", ".cpp"), build, jobs):
        failed.append(TIDY)
    return failed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, help="default: everything")
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--jobs", "-j", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--no-tidy", action="store_true", help="skip clang-tidy")
    options = parser.parse_args()
    files: set[Path] = set()
    for wanted in options.paths or [ROOT]:
        found = {
            path for path in project_files() if path.is_relative_to(wanted.resolve())
        }
        if not found:
            parser.error(f"'{wanted}' is no file or folder of the project")
        files |= found
    try:
        failed = lint(
            sorted(files), options.build.resolve(), options.jobs, not options.no_tidy
        )
    except FileNotFoundError as error:
        parser.error(f"'{error.filename}' is missing; run 'utils/dev lint'")
    print(f"lint: findings from {', '.join(failed)}" if failed else "lint: no findings")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
