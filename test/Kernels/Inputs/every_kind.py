"""Fails unless the tests of a folder run every kind of kernel under Oclgrind.

A test names its kinds in its RUN lines, and check.py sees to it that they are launched.
The kinds that exist are those that the compiler writes for these tests, and the
schedules that its source offers.
"""

import re
import subprocess
import sys
from pathlib import Path

from check import kind_of

# The call's first argument, which may choose between two names.
OFFER = re.compile(r'\boffer\w*\(([^,()]*"\w+"),')


def claimed_by(test: Path) -> set[str]:
    lists = re.findall(r"(?:%simulate|--kernels) ([\w,]+)", test.read_text())
    return {kind for each in lists for kind in each.split(",")}


def written_for(test: Path) -> set[str]:
    command = ["tornado-cc", "-O2", "-std=c++20", "--emit=opencl", str(test)]
    text = subprocess.check_output(command, text=True)
    return set(map(kind_of, re.findall(r"__kernel void (\w+)", text)))


def offered_in(folder: Path) -> set[str]:
    return {
        name
        for source in folder.glob("*.cpp")
        for argument in OFFER.findall(source.read_text())
        for name in re.findall(r'"(\w+)"', argument)
    }


def main(selection: Path, tests: list[Path]) -> int:
    claimed = {kind for test in tests for kind in claimed_by(test)}
    missing = {kind for test in tests for kind in written_for(test)} - claimed
    offered = offered_in(selection)
    if not offered:
        sys.exit(f"{selection} no longer names the schedules")
    missing |= offered - {kind.removeprefix("cpu_") for kind in claimed}
    for kind in sorted(missing):
        print(f"no test runs a kernel of the kind '{kind}'")
    return int(bool(missing))


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sorted(Path(sys.argv[2]).glob("*.cpp"))))
