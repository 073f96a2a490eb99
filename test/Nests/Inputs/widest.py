"""Reads what TORNADO_THREAD_INFO prints, and says for each function whether some kernel
of it had many more work-items than its annotated loop has iterations."""

import math
import re
import sys

MANY = 2048
KERNEL = re.compile(
    r"Task info: (\w+?)_line.*?Global work size *: \[(.*?)\]", re.DOTALL
)

widest: dict[str, int] = {}
for function, size in KERNEL.findall(sys.stdin.read()):
    items = math.prod(map(int, size.split(",")))
    widest[function] = max(items, widest.get(function, 0))
for function, items in widest.items():
    print(f"{function}: {'many' if items >= MANY else 'few'} threads ({items})")
