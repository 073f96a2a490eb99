"""Makes the calls of libcuda fail one by one, and judges how a program ends.

It must print "right", or stop with an error that quotes the injected code.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

OUT_OF_MEMORY, LAUNCH_TIMEOUT = 2, 702
TABLE = Path(__file__).parents[3] / "runtime" / "Drivers" / "CUDA" / "Api.h"
# The runtime calls these only after a failure, or to report one.
CLEANUPS = {
    "cuDevicePrimaryCtxRelease_v2",
    "cuEventDestroy_v2",
    "cuGetErrorName",
    "cuMemFreeHost",
    "cuStreamDestroy_v2",
}
# Its kernels are too slow to build for each fault. See dynamic-shared-memory.cpp.
# Only device-pointers.cpp has a use for the second.
APART = {"cuFuncSetAttribute", "cuCtxSynchronize"}


def run(program: Path, gpu: str, **settings: str) -> subprocess.CompletedProcess[str]:
    settings |= {"TORNADO_BACKEND": "ptx", "TORNADO_FALLBACK": "warn"}
    with tempfile.TemporaryDirectory() as cache:
        return subprocess.run(
            [program],
            env=os.environ
            | settings
            | {"CUDA_DOUBLE_GPUS": gpu, "TORNADO_CACHE": cache},
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
        )


def count_calls(program: Path, gpu: str, folder: Path) -> dict[str, int]:
    report = folder / "calls"
    done = run(program, gpu, CUDA_DOUBLE_CALLS=str(report))
    if done.stdout != "right\n" or done.stderr:
        sys.exit(f"with no fault:\n{done.stdout}{done.stderr}")
    rows = map(str.split, report.read_text().splitlines())
    return {name: int(count) for name, count in rows}


def inject(program: Path, gpu: str, fault: str, folder: Path) -> tuple[bool, str]:
    """Whether the fault fired, and what was wrong with the outcome."""
    fired = folder / "fired"
    fired.unlink(missing_ok=True)
    done = run(program, gpu, CUDA_DOUBLE_FAIL=fault, CUDA_DOUBLE_FIRED=str(fired))
    code = fault.rpartition(":")[2]
    is_right = done.returncode == 0 and done.stdout == "right\n"
    has_stopped = (
        done.returncode == 1
        and not done.stdout
        and re.search(rf"tornado: error: .*\({code}\)", done.stderr)
    )
    outcome = f"{fault}: status {done.returncode}\n{done.stdout}{done.stderr}"
    return fired.exists(), "" if is_right or has_stopped else outcome


def sweep(program: Path, every: bool, folder: Path) -> list[str]:
    targets = {
        name: (gpu, count)
        for gpu in ("hopper", "exclusive", "plain")
        for name, count in count_calls(program, gpu, folder).items()
    }
    used = set(re.findall(r"X\((cu\w+)", TABLE.read_text())) - CLEANUPS - APART
    problems = [f"{name} is never called" for name in sorted(used - set(targets))]
    for name, (gpu, count) in targets.items():
        numbers = range(1, count + 1) if every else sorted({1, (count + 1) // 2})
        for code in (OUT_OF_MEMORY, LAUNCH_TIMEOUT):
            outcomes = [
                inject(program, gpu, f"{name}:{number}:{code}", folder)
                for number in numbers
            ]
            problems += [problem for _, problem in outcomes if problem]
            # Threads make the number of some calls vary, but not by half.
            if not all(fired for fired, _ in outcomes[: max(2, count // 2)]):
                problems.append(f"a fault of {name} did not fire")
    return problems


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument(
        "--every",
        action="store_true",
        help="fail every call, not only each function's first and middle one",
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        problems = sweep(options.program, options.every, Path(folder))
    print(*problems, sep="\n")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
