"""A program that motifs add to: its nests, its arguments, and when it collides.

The function has the sizes n, m and cells = n * m, all of the counter's type I. Its
caller has those too, and two flags: isAliased makes some arguments overlap, and
hasRepeats makes keys from data repeat.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Flag, auto

from model import Dice, Lines

from .nests import Frame, Level, Nest

INTEGERS = ["u8", "i8", "u16", "i16", "u32", "u32", "i32", "i32", "i64", "u64"]
NUMBERS = [*INTEGERS, "f32", "f32", "f64"]

# Names that mean something to the compiler, to OpenCL C or to PTX.
LOADED_NAMES = """
    partials partials_offset log rows chunk groups messages row_table first first_1
    count count_1 table table_start table_bytes tile lane team scratch values result
    kernel local global constant half uint uchar float4 barrier min max select
    get_group_id tid ntid param shared i j v v1 v2 t0 x y
""".split()  # noqa: SIM905


class When(Flag):
    """The circumstances of a call. An excuse needs all of those that it names."""

    ALWAYS = 0
    ALIASED = auto()
    REPEATED = auto()


@dataclass(frozen=True)
class Key:
    """An element that other iterations choose too, under `repeats`."""

    name: str
    # The number of elements, as the caller computes it.
    size: str
    repeats: When


@dataclass
class Draft:
    dice: Dice
    frame: Frame
    nests: list[Nest] = field(default_factory=list)
    declarations: Lines = field(default_factory=list)
    parameters: Lines = field(default_factory=list)
    arguments: Lines = field(default_factory=list)
    before_call: Lines = field(default_factory=list)
    after_call: Lines = field(default_factory=list)
    before_loops: Lines = field(default_factory=list)
    after_loops: Lines = field(default_factory=list)
    # The circumstances that make a difference, and those that excuse a fall back.
    varies: When = When.ALWAYS
    excuses: list[When] = field(default_factory=list)
    may_be_refused: bool = False
    # A loop with both a running total and a flag, argmax or last value is refused.
    has_running_total: bool = False
    has_last_value: bool = False
    # Values that an aliased call reads under one name and may write under another.
    aliased_reads: list[str] = field(default_factory=list)
    # The steps of inner loops in one iteration.
    work: int = 1
    names: list[str] = field(default_factory=list)

    def add_nest(self) -> Nest:
        self.nests.append(Nest(self.frame))
        return self.nests[-1]

    def collides(self, when: When, may_be_refused: bool = True) -> None:
        self.excuses.append(when)
        self.may_be_refused |= may_be_refused

    def may_fall_back(self, when: When) -> None:
        """Nothing collides, but the runtime cannot tell."""
        self.excuses.append(when)

    def name(self, stem: str, may_be_loaded: bool = True) -> str:
        loaded = self.dice.choice(["partials"] * 6 + LOADED_NAMES)
        is_loaded = may_be_loaded and self.dice.chance(0.3) and loaded not in self.names
        self.names.append(loaded if is_loaded else f"{stem}{len(self.names)}")
        return self.names[-1]

    def hold(self, initial: str) -> str:
        """Names a value in the caller."""
        name = self.name("data", may_be_loaded=False)
        self.before_call.append(f"auto {name} = {initial};")
        return name

    def bind(self, stem: str, type_: str, value: str, is_alone: bool = False) -> str:
        """Hands a value of the caller to the function."""
        name = self.name(stem)
        route = self.dice.weighted([(7, ""), (1, "const &"), (1, "global")])
        if route == "global":
            self.declarations.append(f"inline {type_} {name};")
            self.before_call.append(f"{name} = {value};")
            return name
        if is_alone and not route and self.dice.chance(0.15):
            route = "__restrict "
        self.parameters.append(f"{type_} {route}{name}")
        self.arguments.append(value)
        return name

    def input(self, stem: str, type_: str, count: str, maker: str = "") -> str:
        data = self.hold(f"fuzz::freeze({maker or _small(type_, count)}, {count})")
        return self.bind(stem, f"const {type_} *", data, is_alone=True)

    def storage(self, type_: str, count: str, maker: str = "") -> str:
        """An array of the caller, which is compared afterwards."""
        data = self.hold(maker or _small(type_, count))
        self.after_call.append(
            f'fuzz::observeAll(fuzz::labelled("{data}"), {data}, {count});'
        )
        return data

    def output(self, stem: str, type_: str, count: str, maker: str = "") -> str:
        data = self.storage(type_, count, maker)
        return self.bind(stem, f"{type_} *", data, is_alone=True)

    def either(self, aliased: str, apart: str) -> str:
        self.varies |= When.ALIASED
        return f"(isAliased ? {aliased} : {apart})"

    def pair(self, type_: str, count: str) -> tuple[str, str]:
        """Two arguments that are one array in an aliased call."""
        one, other = self.storage(type_, count), self.storage(type_, count)
        return (
            self.bind("to", f"{type_} *", one),
            self.bind("from", f"{type_} *", self.either(one, other)),
        )

    def note(self, type_: str, place: str) -> None:
        function = "noteReal" if type_[0] == "f" else "note"
        self.after_loops.append(f'fuzz::{function}("{place}", {place});')

    def variable(self, type_: str, initial: str) -> str:
        """A variable, member or fixed element that outlives the loops. Nothing
        observes it yet."""
        home = self.dice.weighted(
            [(5, "local"), (1, "global"), (1, "field"), (2, "pointer"), (1, "element")]
        )
        if home in ("pointer", "element"):
            count = 1 if home == "pointer" else 3
            data = self.hold(f"fuzz::allocate<{type_}>({count})")
            self.before_call.append(f"{data}[{count - 1}] = {initial};")
            name = self.bind("result", f"{type_} *", data)
            return f"(*{name})" if home == "pointer" else f"{name}[2]"
        name = self.name("result")
        if home == "global":
            self.declarations.append(f"inline {type_} {name};")
            self.before_call.append(f"{name} = {initial};")
        elif home == "local":
            self.before_loops.append(f"{type_} {name} = {initial};")
        else:
            holder = f"struct {{ u8 before; {type_} value; u8 after; }}"
            self.before_loops.append(f"{holder} {name} = {{1, {initial}, 2}};")
            self.note("u8", f"{name}.before + {name}.after")
            return f"{name}.value"
        return name

    def result(self, type_: str, initial: int) -> str:
        place = self.variable(type_, f"{type_}({initial})")
        self.note(type_, place)
        return place

    def let(self, level: Level, stem: str, type_: str, value: str) -> str:
        name = self.name(stem)
        level.lines.append(f"const {type_} {name} = {value};")
        return name

    def value(self, level: Level) -> str:
        """Any u32: from an input, from the counters, or from another motif."""
        dice, known = self.dice, level.visible()
        if known and dice.chance(0.6):
            one = dice.choice(known)
            if one in self.aliased_reads:
                # It may become an index or a condition.
                self.may_fall_back(When.ALIASED)
            return dice.choice([one, one, f"({one} * 7 + u32({level.id}))"])
        if dice.chance(0.25):
            return f"(u32({level.id}) * 2654435761u >> {dice.randint(7, 13)})"
        type_ = dice.choice(["u32", "u32", "i32", "u8", "u16"])
        maker = f"fuzz::array<{type_}>({level.count})"
        name = self.input("in", type_, level.count, maker)
        level.values.append(f"u32({name}[{level.id}])")
        return level.values[-1]

    def small(self, level: Level) -> str:
        """An i32 from -10 to 10, so that sums are exact in every type."""
        return self.let(level, "delta", "i32", f"i32({self.value(level)} % 21) - 10")

    def test(self, level: Level) -> str:
        relation = self.dice.choice(["% 3 == 0", "% 5 != 1", "% 16 == 3"])
        return f"{self.value(level)} {relation}"

    def own_index(self, level: Level) -> str:
        """An element below the level's count that no other iteration chooses."""
        way = self.dice.weighted([(3, "same"), (1, "reversed"), (3, "shuffled")])
        if way == "shuffled":
            maker = f"fuzz::permutation<i32>({level.count})"
            order = self.input("order", "i32", level.count, maker)
            return self.let(level, "at", "i32", f"{order}[{level.id}]")
        return level.id if way == "same" else f"({level.count} - 1 - {level.id})"

    def key(self, level: Level, few: int = 0) -> Key:
        dice, count = self.dice, level.count
        few = few or dice.choice([2, 3, 5, 17, 53])
        if dice.chance(0.55):
            self.varies |= When.REPEATED
            type_ = dice.choice(["i32", "i32", "u32", "i64"])
            maker = f"fuzz::keys<{type_}>({count}, {few}, hasRepeats)"
            keys = self.input("keys", type_, count, maker)
            name = self.let(level, "key", type_, f"{keys}[{level.id}]")
            return Key(name, f"(hasRepeats ? {few} : {count})", When.REPEATED)
        hashed = f"(u32({level.id} / 2) * 2654435761u >> 11)"
        source = dice.choice([hashed, hashed, *level.counters, self.value(level)])
        name = self.let(level, "key", "i32", f"i32({source} % {few})")
        return Key(name, str(few), When.ALWAYS)


def _small(type_: str, count: str) -> str:
    return f"fuzz::arrayBetween<{type_}>({count}, -100, 100)"
