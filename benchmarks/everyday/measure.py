"""Times the everyday loops beside their peers on an NVIDIA GPU. It needs PyTorch.

Each result is checked against the peer's first. A ratio is the peer's time over
ours, and a back end has a mean only if all of its results are right.
"""

import argparse
import importlib
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

BACKENDS = {"ptx": "PTX", "opencl": "OpenCL"}
# In milliseconds, by loop.
Times = dict[str, float]


def time_ours(command: list[str], backend: str, gpu: str, loops: list[str]) -> Times:
    """Leaves out the loops that fail. One that ends the process ends no other."""
    times = {}
    left = list(loops)
    while left:
        done = subprocess.run(
            [*command, *left],
            env=os.environ | {"TORNADO_BACKEND": backend},
            stdout=subprocess.PIPE,
            text=True,
            check=False,
        )
        lines = dict(line.split(": ", 1) for line in done.stdout.splitlines())
        if lines.get("device") != gpu:
            print(f"{backend}: the loops would not run on {gpu}", file=sys.stderr)
            break
        while left:
            loop = left.pop(0)
            outcome = lines.get(loop, f"ended with status {done.returncode}")
            if outcome.endswith(" ms"):
                times[loop] = float(outcome.removesuffix(" ms"))
            else:
                print(f"{backend}: {loop}: {outcome}", file=sys.stderr)
            if loop not in lines:
                break
    return times


def rounded(number: float) -> str:
    """To three digits, with no exponent."""
    exponent = int(f"{number:.2e}".split("e")[1])
    return f"{number:.{max(0, 2 - exponent)}f}"


def print_table(labels: dict[str, str], theirs: Times, ours: dict[str, Times]) -> None:
    def row(*cells: str) -> None:
        print("|", " | ".join(cells), "|")

    row("Loop", "Peer", "Peer, ms", *(f"{BACKENDS[b]}, ms | Ratio" for b in ours))
    print("|---" * (3 + 2 * len(ours)) + "|")
    for loop, peer in theirs.items():
        cells = [
            f"{rounded(times[loop])} | {rounded(peer / times[loop])}"
            if loop in times
            else "failed |"
            for times in ours.values()
        ]
        row(loop, labels[loop], rounded(peer), *cells)
    means = [
        rounded(statistics.geometric_mean(theirs[loop] / times[loop] for loop in times))
        if len(times) == len(theirs)
        else "none"
        for times in ours.values()
    ]
    row("**Geometric mean**", "", "", *(f"| **{mean}**" for mean in means))


def add_side_option(parser: argparse.ArgumentParser, default: int) -> None:
    def side(text: str) -> int:
        if int(text) not in range(64, 8193, 8):
            raise argparse.ArgumentTypeError(
                "it must be a multiple of 8 from 64 to 8192"
            )
        return int(text)

    parser.add_argument(
        "--side",
        type=side,
        default=default,
        help="a multiple of 8 (default: %(default)s)",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the path of tornado-everyday")
    parser.add_argument("loops", nargs="*", help="default: the 24 of loops.h")
    parser.add_argument(
        "--fields", action="store_true", help="take the loops from fields.h"
    )
    parser.add_argument(
        "--backend", action="append", choices=BACKENDS, help="default: both"
    )
    add_side_option(parser, default=4096)
    options = parser.parse_intermixed_args()
    if not options.program.is_file():
        parser.error(f"there is no program '{options.program}'")
    try:
        peers = importlib.import_module("peers")
        table = importlib.import_module(
            "field_peers" if options.fields else "peers"
        ).PEERS
        gpu = peers.start()
    except (ImportError, AssertionError, RuntimeError) as error:
        parser.error(f"it needs PyTorch and an NVIDIA GPU: {error}")
    loops = list(dict.fromkeys(options.loops or table))
    if not set(loops) <= set(table):
        parser.error(f"the loops are {', '.join(table)}")

    labels, theirs = {}, {}
    with tempfile.TemporaryDirectory() as folder:
        for loop in loops:
            peer = table[loop](options.side)
            labels[loop], theirs[loop] = peer.label, peer.milliseconds
            for number, sample in enumerate(peer.samples):
                Path(folder, f"{loop}.{number}").write_bytes(sample.numpy().tobytes())
        peers.finish()
        command = [
            str(options.program.absolute()),
            "measure",
            folder,
            str(options.side),
        ]
        ours = {
            backend: time_ours(command, backend, gpu, loops)
            for backend in dict.fromkeys(options.backend or BACKENDS)
        }
    print(f"{gpu}, side {options.side}\n")
    print_table(labels, theirs, ours)
    sys.exit(any(len(times) < len(loops) for times in ours.values()))


if __name__ == "__main__":
    main()
