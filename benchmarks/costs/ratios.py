"""Compares what checks, small loops and large jobs cost with what they should.

Each row is the ratio of two runs, each the best of a few. Lower is better.
"""

import argparse
import os
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

# Seconds, and bytes of memory.
Cost = tuple[float, float]
RUNS = 3


def run_job(program: Path, job: str, size: int) -> Cost:
    offload = "auto" if job.startswith("tiny") else "always"
    settings = {"TORNADO_OFFLOAD": offload, "TORNADO_FALLBACK": "error"}
    seconds, growth = subprocess.check_output(
        [program, job, str(size)], env=os.environ | settings
    ).split()
    return float(seconds), float(growth)


def compile_branches(compiler: Path, count: int) -> Cost:
    """One small loop, and then many calls that each may need its data."""
    lines = [
        "double parse(const char *);",
        "void f(float *y, int n, char **s) {",
        "[[tornado::parallel]] for (int i = 0; i < n; ++i) y[i] += 1;",
        *(
            f"if (y[{k * 7 % 97}] > {k}) y[{k * 13 % 89}] += parse(s[{k % 5}]);"
            for k in range(count)
        ),
        "}",
    ]
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "branches.c")
        source.write_text("\n".join(lines))
        with subprocess.Popen([compiler, "-O2", "-c", source], cwd=folder) as child:
            _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"{compiler} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024


def print_row(
    name: str, ours: Callable[[], Cost], base: Callable[[], Cost], runs: int
) -> None:
    first, second = (min(run() for _ in range(runs)) for run in (ours, base))
    memory = (
        f"{first[1] / second[1]:.1f}" if name.startswith("Ten") and second[1] else ""
    )
    print(
        f"| {name} | {first[0] * 1e3:.1f} | {second[0] * 1e3:.1f} "
        f"| {first[0] / second[0]:.2f} | {memory} |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="build/bin/tornado-costs")
    parser.add_argument("--cc", type=Path, help="tornado-cc, to time it too")
    parser.add_argument("--runs", type=int, default=RUNS)
    parser.add_argument(
        "--shrink", type=int, default=0, help="halve each size so many times"
    )
    options = parser.parse_args()
    program = options.program.resolve()

    def job(name: str, size: int) -> Callable[[], Cost]:
        return lambda: run_job(program, name, max(size >> options.shrink, 1))

    def branches(count: int) -> Callable[[], Cost]:
        return lambda: compile_branches(options.cc.resolve(), count >> options.shrink)

    many = 1 << 26
    rows = [
        ("Tiny loops, over plain ones", job("tiny", 10**6), job("tiny-plain", 10**6)),
        (
            "A checked scatter, over an unchecked one",
            job("scatter", many),
            job("scatter-unchecked", many),
        ),
        (
            "The same with new indices each time",
            job("new-scatter", many),
            job("new-scatter-unchecked", many),
        ),
        ("Ten times the live arrays", job("arrays", 20000), job("arrays", 2000)),
        ("Ten times the tasks", job("tasks", 10000), job("tasks", 1000)),
    ]
    if options.cc:
        rows.append(("Ten times the host branches", branches(500), branches(50)))
    print("| What | ms | Base, ms | Time | Memory |\n|---|---|---|---|---|")
    for name, ours, base in rows:
        print_row(name, ours, base, options.runs)


if __name__ == "__main__":
    main()
