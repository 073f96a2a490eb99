#!/usr/bin/env python3
"""Check that the spelling of a loop does not decide its schedule.

Runs random spellings of a product, a stencil, a row sum and a column sum on PoCL as a
GPU. All must be right, and nearly all must launch the kernels that their original does.
To read one: fuzz.py --kind spellings --show SEED
"""

from __future__ import annotations

import argparse
import re
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import batches
from nests.spellings import OPERATIONS, sources

LEAST_PERCENT = 95
BATCH = 34
# Costs depend on the number of compute units. PoCL has two names for it.
UNITS = {"POCL_MAX_PTHREAD_COUNT": "2", "POCL_CPU_MAX_CU_COUNT": "2"}


def schedule_of(kernel: str) -> str:
    variants = "normal|distributed|peeled|general"
    name = re.sub(rf".*_line\d+(_\d+)?(_({variants})\d*)?", "", kernel)
    return name.lstrip("_") or "general"


def run(
    seeds: list[int], options: argparse.Namespace
) -> tuple[dict[int, str], dict[int, str]]:
    """Returns the failures, and each seed's schedules."""
    recipe = batches.Recipe(sources, [options.cc, "--opencl"], [], [], "2")
    settings = UNITS | {"OPENCL_LAYERS": str(options.layer.resolve())}
    schedules = {}
    with tempfile.TemporaryDirectory(prefix="tornado-respell-") as folder:
        built = batches.build(recipe, seeds, Path(folder))
        for executable in built.executables:
            failures, launches = batches.run(executable, "discrete", settings)
            built.failures |= failures
            for seed, loops in launches.items():
                names = [schedule_of(kernel) for loop in loops for kernel in loop]
                schedules[seed] = " + ".join(names)
    return built.failures, schedules


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--cc", default="build/bin/tornado-cc")
    parser.add_argument("--layer", type=Path, default="build/lib/libTornadoProbe.so")
    parser.add_argument("--count", type=int, default=200, help="how many spellings")
    parser.add_argument("--jobs", type=int, default=1, help="batches at once")
    options = parser.parse_args()

    kinds = len(OPERATIONS)
    seeds = list(range(kinds + options.count))
    groups = [seeds[at : at + BATCH] for at in range(0, len(seeds), BATCH)]
    failures: dict[int, str] = {}
    schedules: dict[int, str] = {}
    with ThreadPoolExecutor(options.jobs) as pool:
        for failed, ran in pool.map(lambda group: run(group, options), groups):
            failures |= failed
            schedules |= ran

    kept = 0
    for seed in seeds:
        name = OPERATIONS[seed % kinds].__name__
        own, original = (schedules.get(each) for each in (seed, seed % kinds))
        if seed < kinds:
            print(f"{name}: {own}")
            if own in ("general", "shared"):
                failures.setdefault(seed, "an original has the general schedule")
        elif own == original:
            kept += 1
        else:
            print(f"MISS seed {seed}: this {name} ran as {own}, not as {original}")
    for seed, failure in sorted(failures.items()):
        print(f"FAIL seed {seed}: {failure}")
    print(f"{kept} of {options.count} kept their schedule, {len(failures)} failed")
    return int(bool(failures) or 100 * kept < LEAST_PERCENT * options.count)


if __name__ == "__main__":
    sys.exit(main())
