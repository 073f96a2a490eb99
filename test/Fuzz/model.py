"""The program being generated, and what a statement at some place in it may use."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from random import Random
from typing import TypeVar

from values import Scalar, Value, literal

T = TypeVar("T")
Lines = list[str]

PARALLEL = "[[tornado::parallel]]"
# Optimising the code around a loop would take longer than compiling the loop.
UNOPTIMISED = "[[clang::optnone]]"
MARK_ITERATION = "fuzz::hasIterations = true;"
# Follows "seed N" in a comment, of a program that has a reason to be.
MAY_BE_REFUSED = "may be refused"


def indent(lines: Lines) -> Lines:
    return [f"  {line}" for line in lines]


def braced(head: str, body: Lines, tail: str = "") -> Lines:
    return [f"{head} {{".lstrip(), *indent(body), f"}}{tail}"]


@dataclass(frozen=True)
class Source:
    """A translation unit. A plain one is built by Clang, without the plugin."""

    name: str
    text: str
    is_plain: bool = False


def one_file(
    prefix: str, header: str, seeds: Sequence[int], program: Callable[[int], Lines]
) -> Source:
    """A batch in which each seed's `run` is in the namespace of its prefixed number."""
    lines = [Path(__file__).with_name(n).read_text() for n in ("Harness.h", header)]
    for seed in seeds:
        lines += [f'#line 1 "seed{seed}.cpp"', *program(seed)]
    cases = [f"{{{seed}, {prefix}{seed}::run}}," for seed in seeds]
    body = braced("const fuzz::Case programs[] =", cases, ";")
    body.append("return fuzz::main(programs, argc, argv);")
    lines += braced("int main(int argc, char **argv)", body)
    return Source(f"{prefix}s", "\n".join([*lines, ""]))


class Dice(Random):
    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def weighted(self, options: Sequence[tuple[int, T]]) -> T:
        return self.choices(
            [option for _, option in options], [weight for weight, _ in options]
        )[0]

    def number(self, type_: Scalar) -> int:
        """Favours small numbers and the limits of the type."""
        small = self.randint(-4, 12)
        options = [
            small,
            small,
            type_.low,
            type_.high,
            self.randint(type_.low, type_.high),
        ]
        return min(max(self.choice(options), type_.low), type_.high)


@dataclass(frozen=True)
class Field:
    """`path` follows the dot; `type` is what a read yields."""

    path: str
    type: Scalar


@dataclass(frozen=True)
class Record:
    name: str
    fields: list[Field]

    def __str__(self) -> str:
        return self.name


@dataclass
class Program:
    """Collects the text around the loops: a function, its inputs and the checks of its
    results."""

    dice: Dice
    declarations: Lines = field(default_factory=list)
    members: Lines = field(default_factory=list)
    parameters: Lines = field(default_factory=list)
    arguments: Lines = field(default_factory=list)
    before_call: Lines = field(default_factory=list)
    after_call: Lines = field(default_factory=list)
    before_nest: Lines = field(default_factory=list)
    after_nest: Lines = field(default_factory=list)
    names: int = 0

    def name(self, stem: str) -> str:
        self.names += 1
        return f"{stem}_{self.names}"

    def bind(self, stem: str, type_: str, initial: str) -> str:
        """Hands the caller's value to the function, as a parameter, a member or a
        global."""
        name = self.name(stem)
        declaration = f"{type_}{name}" if type_.endswith("*") else f"{type_} {name}"
        route = self.dice.weighted([(6, "parameter"), (2, "member"), (1, "global")])
        if route == "parameter":
            self.parameters.append(declaration)
            self.arguments.append(initial)
        elif route == "member":
            self.members.append(f"{declaration};")
            self.before_call.append(f"self.{name} = {initial};")
        else:
            self.declarations.append(f"{declaration};")
            self.before_call.append(f"{name} = {initial};")
        return name

    def hold(self, initial: str) -> str:
        """Names a value in the caller."""
        name = self.name("data")
        self.before_call.append(f"auto {name} = {initial};")
        return name

    def hidden(self, stem: str, number: int, type_: Scalar) -> Value:
        """A number that the compiler cannot see."""
        name = self.bind(stem, type_.name, f"fuzz::opaque({literal(number, type_)})")
        return Value(name, type_, number, number)

    def given(self, stem: str, number: int, type_: Scalar) -> Value:
        """A number that is either a constant or known only at run time."""
        return (
            literal(number, type_)
            if self.dice.chance(0.4)
            else self.hidden(stem, number, type_)
        )

    def outside(self, stem: str, type_: Scalar, initial: int) -> str:
        """A variable of the function, whose value after the nest is compared."""
        name = self.name(stem)
        self.before_nest.append(
            f"{type_} {name} = {self.given('initial', initial, type_)};"
        )
        self.after_nest.append(f'fuzz::observe("{name}", {name});')
        return name


@dataclass(frozen=True)
class Slot:
    """An index in [0, extent) that no two iterations share."""

    index: Value
    extent: int


@dataclass
class Scope:
    program: Program
    values: list[Value] = field(default_factory=list)
    # Those of the values that this iteration alone may assign.
    variables: list[Value] = field(default_factory=list)
    # Each yields a call of a helper or lambda, or a read of a local array.
    readers: list[Callable[[Scope], Value]] = field(default_factory=list)
    # The statements that jump out of here, such as "break;".
    exits: Lines = field(default_factory=list)
    return_type: Scalar | None = None
    # Yields statements whose result outlives the iteration.
    effect: Callable[[Scope], Lines] | None = None
    # The slot of each loop of the nest so far, and the slot of them all together.
    axes: tuple[Slot, ...] = ()
    slot: Slot = Slot(literal(0), 1)
    # The most times that one iteration comes here.
    repeats: int = 1

    @property
    def dice(self) -> Dice:
        return self.program.dice

    def child(self) -> Scope:
        return replace(
            self,
            values=[*self.values],
            variables=[*self.variables],
            readers=[*self.readers],
            exits=[*self.exits],
        )

    def add_variable(self, variable: Value) -> None:
        self.values.append(variable)
        self.variables.append(variable)
