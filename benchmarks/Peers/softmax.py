"""Prints the median time, in milliseconds, of softmax under torch.compile.

Arguments: the device's name, its position among devices of that name, the
number of rows and the number of columns. tornado-bench embeds this text.
"""

import importlib
import os
import statistics
import sys
from collections.abc import Callable
from typing import Any

WARM_UP_RUNS = 10
TIMED_RUNS = 31
CHECKED_ROWS = 256


def select_device(torch: Any, name: str, namesake: int) -> None:
    devices = range(torch.cuda.device_count())
    named = [at for at in devices if torch.cuda.get_device_name(at) == name]
    if namesake >= len(named):
        sys.exit(f"softmax.py: '{name}' is not one of torch's devices")
    torch.cuda.set_device(named[namesake])


def median_time(torch: Any, run: Callable[[], object]) -> float:
    runs = [
        [torch.cuda.Event(enable_timing=True) for _ in range(2)]
        for _ in range(WARM_UP_RUNS + TIMED_RUNS)
    ]
    # With no wait between runs, Python gets ahead of the device, and its own
    # time stays out of the result.
    for start, stop in runs:
        start.record()
        run()
        stop.record()
    torch.cuda.synchronize()
    return statistics.median(
        float(start.elapsed_time(stop)) for start, stop in runs[WARM_UP_RUNS:]
    )


def main(name: str, namesake: int, rows: int, cols: int) -> None:
    # A pool of compilers takes longer to start than one kernel takes to build.
    os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "1")
    try:
        torch = importlib.import_module("torch")
    except ImportError as error:
        sys.exit(f"softmax.py: {error}")
    select_device(torch, name, namesake)

    data = torch.empty(rows, cols, device="cuda").uniform_(-4, 4)
    softmax = torch.compile(lambda x: x.softmax(dim=1), fullgraph=True)
    sample = slice(None, None, max(1, rows // CHECKED_ROWS))
    actual = softmax(data)[sample].cpu().double()
    expected = data[sample].cpu().double().softmax(dim=1)
    if not torch.allclose(actual, expected, rtol=2e-5, atol=0):
        sys.exit("softmax.py: torch.compile's result is wrong")
    print(median_time(torch, lambda: softmax(data)))


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
