"""The loops that motifs fill: flat, grids, triangles and ragged rows."""

from __future__ import annotations

from dataclasses import dataclass, field

from model import PARALLEL, Lines, braced


@dataclass
class Level:
    """A place for statements, which each iteration of some loops reaches once."""

    # Differs between those iterations, and is below `count`.
    id: str
    count: str
    counters: list[str]
    outer: Level | None = None
    lines: Lines = field(default_factory=list)
    # Expressions of type u32. Those in `products` are stored at the end.
    values: list[str] = field(default_factory=list)
    products: list[str] = field(default_factory=list)

    def visible(self) -> list[str]:
        return self.values + (self.outer.visible() if self.outer else [])

    def produce(self, value: str) -> None:
        self.values.append(value)
        self.products.append(value)


@dataclass
class Frame:
    """The counters r and c run over n rows and some of m columns."""

    shape: str
    counter: str
    is_transposed: bool
    is_inner_annotated: bool
    is_downward: bool
    # The row that r stands for, and the columns of that row.
    row: str = "r"
    start: str = "0"
    end: str = "m"

    @property
    def is_flat(self) -> bool:
        return self.shape == "flat"

    def cell(self, column: str, row: str = "row") -> str:
        if self.is_transposed:
            return f"({column}) * n + {row}"
        return f"{row} * m + ({column})"

    def outer_loop(self, counter: str, end: str, body: Lines) -> Lines:
        head = f"for (I {counter} = 0; {counter} < {end}; ++{counter})"
        if self.is_downward:
            head = f"for (I {counter} = {end}; {counter}-- > 0;)"
        return [PARALLEL, *braced(head, body)]

    def inner_loop(self, body: Lines) -> Lines:
        body = [f"const I id = {self.cell('c')};", *body]
        mark = [PARALLEL] * self.is_inner_annotated
        if self.shape != "cube":
            head = f"for (I c = {self.start}; c < {self.end}; ++c)"
            return mark + braced(head, body)
        body = ["const I c = 3 * e + h;", *body]
        body = mark + braced("for (I e = 0; e < m / 3; ++e)", body)
        return [PARALLEL, *braced("for (I h = 0; h < 3; ++h)", body)]


class Nest:
    """`head` and `tail` lie before and after the inner loop. A flat nest has none."""

    def __init__(self, frame: Frame) -> None:
        self.frame = frame
        self.head = Level("row", "n", ["r"])
        self.tail = Level("row", "n", ["r"], self.head)
        counters = ["id", "(id / 3)"]
        if not frame.is_flat:
            counters += ["r", "c", "(r + c)"]
        self.cell = Level("id", "cells", counters, self.head)

    def text(self) -> Lines:
        frame = self.frame
        if frame.is_flat:
            return frame.outer_loop("id", "cells", self.cell.lines)
        inner = frame.inner_loop(self.cell.lines)
        body = [f"const I row = {frame.row};", *self.head.lines, *inner]
        return frame.outer_loop("r", "n", body + self.tail.lines)
