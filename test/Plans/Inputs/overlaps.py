"""Says whether a timeline has kernels that run on two devices at once."""

import json
import sys
from pathlib import Path

events = json.loads(Path(sys.argv[1]).read_text())["traceEvents"]
kernels = [event for event in events if event.get("cat") == "kernel"]
devices = sorted({kernel["args"]["device"] for kernel in kernels})


def shares_half(a, b):
    """Half, since the clocks of two devices are aligned only roughly."""
    both = min(a["ts"] + a["dur"], b["ts"] + b["dur"]) - max(a["ts"], b["ts"])
    return a["pid"] != b["pid"] and both > min(a["dur"], b["dur"]) / 2


overlap = any(shares_half(a, b) for a in kernels for b in kernels)
print("the kernels of", " and ".join(devices), "overlap" if overlap else "are apart")
