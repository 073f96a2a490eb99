#!/usr/bin/env python3
"""Generate annotated loops, and compare a device's results with the sequential ones.

Run seeds on PoCL, as a CPU and as a GPU with its own memory:
  fuzz.py --seeds 0..99 --modes cpu,discrete --layer build/lib/libTornadoProbe.so
Run sequences of loops and host code, also on a device that is short of memory or fails:
  fuzz.py --kind sequences --modes discrete,evict,faults --layer ...
Run the loops that have tuned schedules, and count the launches of each kernel:
  fuzz.py --kind shapes --modes discrete,cpu,oclgrind --count-kernels --layer ...
Run loops that alias, collide or share results, backwards and with races detected:
  fuzz.py --kind hazards --modes reversed,oclgrind --every-mode --layer ...
Run nests with few attributes, under each legal variant and schedule in turn:
  fuzz.py --kind nests --modes discrete,cpu --every-variant --layer ...
Run loops that recurse, allocate, dispatch, throw, search, or carry running values:
  fuzz.py --kind features --modes discrete,cpu --layer ...
Print one seed, as a program that checks itself:
  fuzz.py --show 17 > seed17.cpp
A sequence or a hazard has several files. plain.cpp is for Clang, and is linked first:
  fuzz.py --kind sequences --show 17 | split-file - seed17
Build here, and run on a machine with a GPU, under PTX and under OpenCL:
  fuzz.py --seeds 0..299 --export DIR
  python3 DIR/fuzz.py --replay DIR
Check the generator itself for undefined behaviour:
  fuzz.py --modes sanitize --cc clang++-22

Batches take the optimisation levels and the modes in turn. With the same options, a
seed gets the same level and mode in any range of seeds.
"""

from __future__ import annotations

import argparse
import os
import re
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import count, groupby
from pathlib import Path
from typing import TypeVar

import batches
import bundle
import features
import generator
import hazards
import nests
import sequences
import shapes
from nests import spellings

T = TypeVar("T")

KINDS = {
    "loops": generator.sources,
    "features": features.sources,
    "hazards": hazards.sources,
    "nests": nests.sources,
    "sequences": sequences.sources,
    "shapes": shapes.sources,
    "spellings": spellings.sources,
}
SANITIZE = [
    "-fsanitize=undefined,address",
    "-fno-sanitize-recover=all",
    "-Wno-unknown-attributes",
]


class Campaign:
    """Builds and runs batches as the options say, and reports each failure at once."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.batch_size: int = options.batch
        self.levels: list[str] = options.opt
        self.modes: list[str] = options.modes
        self.failed: set[int] = set()
        self.refused: set[int] = set()
        self.launches: list[str] = []

    def fuzz(self) -> int:
        with tempfile.TemporaryDirectory(prefix="tornado-fuzz-") as scratch:

            def check(seeds: list[int]) -> None:
                for executable in self._build(seeds, Path(scratch)):
                    self._run(executable)
                    executable.path.unlink()

            self._each(check, self._batches())
        return len(self.options.seeds)

    def export(self, folder: Path) -> int:
        folder.mkdir(parents=True, exist_ok=True)
        built: list[batches.Executable] = []
        self._each(
            lambda seeds: built.extend(self._build(seeds, folder)),
            self._batches(),
        )
        bundle.write(
            folder, sorted(built, key=lambda each: each.seeds), Path(self.options.cc)
        )
        return len(self.options.seeds)

    def replay(self, folder: Path) -> int:
        executables = bundle.read(folder)
        self._each(self._run, executables)
        return sum(len(executable.seeds) for executable in executables)

    def _each(self, action: Callable[[T], None], items: Iterable[T]) -> None:
        with ThreadPoolExecutor(self.options.jobs) as pool:
            list(pool.map(action, items))

    def _batches(self) -> list[list[int]]:
        return [
            list(seeds)
            for _, seeds in groupby(
                self.options.seeds, lambda seed: seed // self.batch_size
            )
        ]

    def _level(self, seed: int) -> str:
        return self.levels[seed // self.batch_size % len(self.levels)]

    def _modes(self, seed: int) -> list[str]:
        if self.options.every_mode:
            return self.modes
        turn = seed // self.batch_size // len(self.levels)
        return [self.modes[turn % len(self.modes)]]

    def _build(self, seeds: list[int], folder: Path) -> list[batches.Executable]:
        modes = self._modes(seeds[0])
        flags = (
            SANITIZE
            if "sanitize" in modes
            else sorted({f"--{batches.MODES[m]['TORNADO_BACKEND']}" for m in modes})
        )
        level, strip = self._level(seeds[0]), ["-s"] if self.options.export else []
        recipe = batches.Recipe(
            KINDS[self.options.kind],
            [self.options.cc, *flags],
            [self.options.plain_cc, *(SANITIZE if "sanitize" in modes else [])],
            strip,
            level,
        )
        built = batches.build(recipe, seeds, folder)
        self._report(built.failures, f"-O{level}")
        self.refused.update(built.refused)
        return built.executables

    def _run(self, executable: batches.Executable) -> None:
        for mode in self._modes(executable.seeds[0]):
            self._run_in(executable, mode)

    def _run_in(self, executable: batches.Executable, mode: str) -> None:
        settings = {}
        if batches.needs_layer(mode):
            settings["OPENCL_LAYERS"] = str(self.options.layer.resolve())
        if self.options.replay:
            paths = [str(executable.path.parent), os.environ.get("LD_LIBRARY_PATH")]
            settings["LD_LIBRARY_PATH"] = os.pathsep.join(filter(None, paths))
        if self.options.every_variant:
            self._run_variants(executable, mode, settings)
        else:
            self._run_once(executable, mode, settings)

    def _run_variants(
        self, executable: batches.Executable, mode: str, settings: dict[str, str]
    ) -> None:
        """A seed is done once each of its launches has come round to a choice again."""
        seen: set[tuple[int, int, tuple[str, ...]]] = set()
        for number in count():
            forced = settings | {"TORNADO_VARIANT": str(number)}
            choices = {
                (seed, at, kernels)
                for seed, launches in self._run_once(executable, mode, forced).items()
                for at, kernels in enumerate(launches)
            }
            left = {seed for seed, _, _ in choices - seen} - self.failed
            if not left:
                return
            seen |= choices
            executable = replace(executable, seeds=sorted(left))

    def _run_once(
        self, executable: batches.Executable, mode: str, settings: dict[str, str]
    ) -> dict[int, batches.Launches]:
        failures, launches = batches.run(executable, mode, settings)
        number = settings.get("TORNADO_VARIANT")
        forced = f" TORNADO_VARIANT={number}" if number else ""
        self._report(failures, f"-O{executable.level} {mode}{forced}")
        self.launches += [
            kernel for each in launches.values() for loop in each for kernel in loop
        ]
        return launches

    def _report(self, failures: dict[int, str], setting: str) -> None:
        self.failed.update(failures)
        for seed, failure in sorted(failures.items()):
            print(f"FAIL seed {seed} [{setting}]: {failure}", flush=True)


def seed_list(text: str) -> list[int]:
    seeds: set[int] = set()
    for part in text.split(","):
        found = re.fullmatch(r"(\d+)(?:\.\.(\d+))?", part)
        if not found or int(found[2] or found[1]) < int(found[1]):
            raise argparse.ArgumentTypeError(
                f"'{part}' is neither a seed nor a range such as 0..99"
            )
        seeds.update(range(int(found[1]), int(found[2] or found[1]) + 1))
    return sorted(seeds)


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def comma_separated(text: str) -> list[str]:
    return text.split(",")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add(
        "--cc",
        default="build/bin/tornado-cc",
        help="the compiler (default: %(default)s)",
    )
    add(
        "--plain-cc",
        default="clang++-22",
        help="builds the code that tornado-cc must not see (default: %(default)s)",
    )
    add(
        "--kind",
        choices=KINDS,
        default="loops",
        help="one random nest a seed, loops that alias, collide or share results,"
        " fixed loops amid random host code, a nest with few attributes,"
        " a loop with a tuned schedule at several sizes, one with C++'s wider features,"
        " or a spelling for respell.py (default: %(default)s)",
    )
    add(
        "--seeds",
        type=seed_list,
        default="0..39",
        help="seeds and inclusive ranges (default: %(default)s)",
    )
    add(
        "--jobs",
        type=positive,
        default=1,
        help="batches at once (default: %(default)s)",
    )
    add(
        "--batch",
        type=positive,
        default=10,
        help="seeds in one executable (default: %(default)s)",
    )
    add(
        "--opt",
        type=comma_separated,
        default="2,0",
        help="optimisation levels (default: %(default)s)",
    )
    add(
        "--modes",
        type=comma_separated,
        help=f"of {', '.join(batches.MODES)}"
        " (default: cpu; ptx,opencl to export or replay)",
    )
    add(
        "--every-mode",
        action="store_true",
        help="run each seed in all of the modes, as --replay does",
    )
    add(
        "--every-variant",
        action="store_true",
        help="force each legal variant and schedule in turn, whatever it costs",
    )
    add(
        "--layer",
        type=Path,
        help="libTornadoProbe.so, for the modes that disguise a device or make it fail",
    )
    add(
        "--count-kernels",
        action="store_true",
        help="print how often each kind of kernel was launched",
    )
    action = parser.add_mutually_exclusive_group().add_argument
    action("--show", type=int, metavar="SEED", help="print the source of one seed")
    action("--export", type=Path, metavar="DIR", help="build into DIR, and run nothing")
    action("--replay", type=Path, metavar="DIR", help="run what --export built")

    options = parser.parse_args()
    is_for_gpu = bool(options.export or options.replay)
    options.modes = options.modes or (["ptx", "opencl"] if is_for_gpu else ["cpu"])
    options.every_mode |= is_for_gpu
    if unknown := [mode for mode in options.modes if mode not in batches.MODES]:
        parser.error(f"there is no mode '{unknown[0]}'")
    if "evict" in options.modes and options.kind != "sequences":
        parser.error("the evict mode needs --kind sequences")
    if (
        (probed := list(filter(batches.needs_layer, options.modes)))
        and not options.export
        and not (options.layer and options.layer.is_file())
    ):
        parser.error(
            f"the {probed[0]} mode needs --layer with the path of libTornadoProbe.so"
        )
    if options.replay and not (options.replay / bundle.MANIFEST).is_file():
        parser.error(f"{options.replay} was not made by --export")
    if options.show is None and not options.replay:
        options.cc = shutil.which(options.cc) or parser.error(
            f"no compiler at {options.cc}"
        )
        if options.kind in ("hazards", "sequences") and not shutil.which(
            options.plain_cc
        ):
            parser.error(f"no compiler at {options.plain_cc}")
    return options


def main() -> int:
    options = parse_options()
    if options.show is not None:
        files = KINDS[options.kind]([options.show])
        for file in files:
            print(f"//--- {file.name}.cpp\n" * (len(files) > 1) + file.text, end="")
        return 0
    campaign = Campaign(options)
    if options.export:
        total = campaign.export(options.export)
    elif options.replay:
        total = campaign.replay(options.replay.resolve())
    else:
        total = campaign.fuzz()
    if options.count_kernels:
        kinds = Counter(
            re.sub(r"_line\d+(_\d+)?", "", name) for name in campaign.launches
        )
        for kind, launches in sorted(kinds.items()):
            print(f"{kind}: {launches}")
    failed, refused = len(campaign.failed), len(campaign.refused)
    print(
        f"{total - failed - refused} passed, {failed} failed, {refused} rightly refused"
    )
    return 1 if campaign.failed else 0


if __name__ == "__main__":
    sys.exit(main())
