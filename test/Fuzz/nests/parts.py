"""Sizes and ranges that several forms share."""

from __future__ import annotations

from dataclasses import dataclass, replace

from model import Lines, braced

from .draft import Call, Draft, Matrix

SMALL = [1, 2, 3, 4, 7, 8, 9, 16, 17, 31, 33]
LARGE = [15, 32, 63, 64, 65, 127, 128, 129, 132, 255, 257]
# In steps of the innermost loop. The first suits an interpreter.
SMALL_WORK, LARGE_WORK = 6000, 1_200_000


def add_calls(draft: Draft, uses_k: bool = True) -> None:
    """Two small calls, two large ones, and one with an empty loop."""
    dice = draft.dice
    for sizes, limit in 2 * [(SMALL, SMALL_WORK), (SMALL + 2 * LARGE, LARGE_WORK)]:
        n = m = k = limit
        while n * m * k > limit:
            n, m, k = dice.choices(sizes, k=3)
            k = k if uses_k else 1
        distance = dice.choice([0, 1, 2, m // 2, m - 1, m, m + 1])
        padding = dice.choice([0, 1, 4, -m % 4])
        draft.calls.append(Call(n, m, k, padding, distance, dice.chance(0.5)))
    first = draft.calls[0]
    empty = [replace(first, n=0), replace(first, m=0)]
    draft.calls.append(dice.choice(empty + [replace(first, k=0)] * 3 * uses_k))


def add_aliased_calls(draft: Draft, may_fall_back: bool) -> None:
    draft.calls += [
        replace(call, is_aliased=True, may_fall_back=may_fall_back)
        for call in draft.calls[:2]
    ]


def alias(draft: Draft, reader: Matrix, writer: Matrix, may_fall_back: bool) -> None:
    """The two must have one layout and one shape."""
    draft.setup.append(f"if (isAliased) {reader.name}Rows = {writer.name}Rows;")
    add_aliased_calls(draft, may_fall_back)


@dataclass
class Range:
    """A counter from 0 to `size`, perhaps cut to a triangle or a band by `outer`."""

    draft: Draft
    name: str
    size: str
    outer: str = ""

    def loop(self, body: Lines, is_annotated: bool = False) -> Lines:
        draft, dice, name, outer = self.draft, self.draft.dice, self.name, self.outer
        start, end, tests = "0", self.size, []
        if outer:
            band = dice.choice(["d", "3"])
            starts = [
                (outer, f"{name} >= {outer}"),
                (f"{outer} + 1", f"{name} > {outer}"),
                (f"({outer} > {band} ? {outer} - {band} : 0)", ""),
            ]
            ends = [
                (f"{outer} + 1", f"{name} <= {outer}"),
                (outer, f"{name} < {outer}"),
                (f"{outer} + {band} + 1", f"{name} <= {outer} + {band}"),
            ]
            shape = dice.choice(["upper", "lower", "band"])
            if shape != "lower":
                start, test = dice.choice(starts[2:] if shape == "band" else starts[:2])
                tests.append(test or f"{name} + {band} >= {outer}")
            if shape != "upper":
                end, test = dice.choice(ends[2:] if shape == "band" else ends[:2])
                end = f"fuzz::min<I>({end}, {self.size})"
                tests.append(test)
        if tests and dice.chance(0.5):
            start, end, guard = "0", self.size, " && ".join(tests)
            skipping = [f"if (!({guard})) continue;", *body]
            body = skipping if draft.departs() else braced(f"if ({guard})", body)
        return draft.loop(name, end, body, is_annotated, start, draft.departs())
