"""The sequence being generated, and what a step at some place in it may use.

Every array has at least `length` defined elements, and no two names in scope share
memory. So any step may use any arrays, wherever it stands.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from enum import Enum

from model import Dice, Lines


class Unit(Enum):
    LOOPS = "loops"
    """Built by tornado-cc, with the annotated loops."""
    HOST = "host"
    """Built by tornado-cc, with no annotated loop."""
    PLAIN = "plain"
    """Built by Clang alone."""


@dataclass(frozen=True)
class Array:
    pointer: str
    vector: str = ""
    """The owner, if this place may swap, resize or free it."""
    is_local: bool = False
    """A callee needs it as a parameter."""
    is_variable: bool = False
    """The pointer may be assigned."""
    is_pinned: bool = False
    """A DataRegion names it, so code that tornado-cc cannot see must leave it alone."""


@dataclass
class Script:
    dice: Dice
    length: int
    declarations: Lines = field(default_factory=list)
    definitions: dict[Unit, Lines] = field(
        default_factory=lambda: {unit: [] for unit in Unit}
    )
    reads: int = 0
    names: int = 0

    def name(self, stem: str) -> str:
        self.names += 1
        return f"{stem}{self.names}"


@dataclass(frozen=True)
class Place:
    """The State `s` and the time step `t` are in scope at every place."""

    script: Script
    unit: Unit
    arrays: tuple[Array, ...]
    depth: int = 0
    last_step: int = 0
    """The most that `t` can be."""
    may_return: bool = True
    may_throw: bool = False
    jump_buffer: str = ""

    @property
    def dice(self) -> Dice:
        return self.script.dice

    @property
    def length(self) -> int:
        return self.script.length

    def with_arrays(self, *added: Array, without: tuple[Array, ...] = ()) -> Place:
        kept = (array for array in self.arrays if array not in without)
        return replace(self, arrays=(*kept, *added))

    def unseen(self) -> Place:
        """For code that the compiler of this place cannot follow into."""
        return self.with_arrays(without=tuple(a for a in self.arrays if a.is_pinned))

    def sealed(self) -> Place:
        """For code that must run to its end."""
        return replace(self, may_return=False, may_throw=False, jump_buffer="")

    def array(self) -> str:
        return self.pair()[0]

    def pair(self) -> tuple[str, str]:
        """Favours the last arrays, so that steps meet on the same data."""
        pool = self.arrays[-3:] if self.dice.chance(0.7) else self.arrays
        first, second = self.dice.sample(pool, 2)
        return first.pointer, second.pointer

    def number(self, value: int) -> str:
        return f"(s.zero + {value})" if self.dice.chance(0.4) else str(value)

    def count(self) -> int:
        length, dice = self.length, self.dice
        return dice.weighted(
            [
                (5, length),
                (2, length // 2),
                (4, dice.randint(1, length)),
                (1, dice.randint(1, 20)),
            ]
        )

    def offset(self, count: int = 1) -> str:
        """Where `count` elements may start. It may slide with the time step."""
        room, dice = self.length - count, self.dice
        slide = 0
        if self.last_step and dice.chance(0.5):
            slide = min(dice.choice([1, 16, count, room]), room // self.last_step)
        room -= slide * self.last_step
        start = self.number(
            dice.choice([0, room, min(self.length // 2, room), dice.randint(0, room)])
        )
        return f"{start} + t * {slide}" if slide else start

    def part(self, array: str, count: int) -> str:
        offset = self.offset(count)
        return array if offset == "0" else f"({array} + {offset})"

    def element(self) -> str:
        return f"{self.array()}[{self.offset()}]"

    def key(self) -> str:
        return self.dice.choice(["s.last", "u32(t)", f"{self.dice.getrandbits(32)}U"])

    def see(self, value: str) -> str:
        self.script.reads += 1
        return f"s.see({self.script.reads - 1}, {value});"
