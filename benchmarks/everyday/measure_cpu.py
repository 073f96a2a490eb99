"""Times the everyday loops on the default device beside their OpenMP peers.

Each result is checked against the peer's first. A ratio is the peer's time over
ours. Set TORNADO_DEVICE where the default device is not the CPU.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import Times, add_side_option, print_table, time_ours


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the path of tornado-everyday")
    parser.add_argument("peer", type=Path, help="the path of everyday-openmp")
    parser.add_argument("loops", nargs="*", help="default: all 24")
    add_side_option(parser, default=2048)
    options = parser.parse_intermixed_args()
    for program in (options.program, options.peer):
        if not program.is_file():
            parser.error(f"there is no program '{program}'")

    with tempfile.TemporaryDirectory() as folder:
        arguments = [folder, str(options.side)]

        def run_peer(purpose: str) -> str:
            done = subprocess.run(
                [options.peer.absolute(), purpose, *arguments, *options.loops],
                stdout=subprocess.PIPE,
                text=True,
                check=False,
            )
            if done.returncode:
                sys.exit(f"the peer failed\n{done.stdout}")
            return done.stdout

        run_peer("save")
        lines = dict(line.split(": ", 1) for line in run_peer("measure").splitlines())
        device = lines.pop("device")
        theirs: Times = {
            loop: float(time.removesuffix(" ms")) for loop, time in lines.items()
        }
        command = [str(options.program.absolute()), "measure", *arguments]
        ours = time_ours(command, "opencl", device, list(theirs))
    print(f"{device}, side {options.side}\n")
    print_table(dict.fromkeys(theirs, "OpenMP"), theirs, {"opencl": ours})
    sys.exit(len(ours) < len(theirs))


if __name__ == "__main__":
    main()
