"""A path that rounds otherwise may end elsewhere, so pixels can differ a little."""

import sys
from pathlib import Path

from pictures import read_png

first, second = (
    [level for row in read_png(Path(name)) for pixel in row for level in pixel]
    for name in sys.argv[1:]
)
assert len(set(first)) > 100
assert sum(abs(a - b) for a, b in zip(first, second, strict=True)) < len(first)
