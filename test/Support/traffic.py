"""Runs a command on a device with memory of its own, and checks how many kernels it
launches and how many bytes it copies. The counts cover every process that it starts."""

import argparse
import os
import struct
import subprocess
import sys
import tempfile
from pathlib import Path


def main() -> int:
    parser = argparse.ArgumentParser(prog="%traffic", description=__doc__)
    parser.add_argument("--probe", required=True, help="the built Probe.c")
    parser.add_argument("--launches", type=int, default=1, help="the fewest")
    parser.add_argument("--max-bytes", type=int, default=sys.maxsize)
    parser.add_argument("command", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        counters = Path(folder, "counters")
        counters.write_bytes(bytes(16))
        settings = {
            "OPENCL_LAYERS": options.probe,
            "PROBE_DISCRETE": "1",
            "PROBE_FILE": str(counters),
        }
        done = subprocess.run(options.command, env=os.environ | settings, check=False)
        launches, copied = struct.unpack("QQ", counters.read_bytes())
    print(f"{launches} launches copied {copied} bytes", file=sys.stderr)
    is_wrong = launches < options.launches or copied > options.max_bytes
    return done.returncode or int(is_wrong)


if __name__ == "__main__":
    sys.exit(main())
