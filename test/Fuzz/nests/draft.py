"""A function of the sizes n, m and k, a padding p and a distance d, and its calls."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from model import PARALLEL, UNOPTIMISED, Dice, Lines, Source, braced

COUNTERS = ["int", "int", "unsigned", "long", "size_t"]
# The first three keep their rows in one block, behind a plain pointer.
LAYOUTS = ["tight", "padded", "constant", "array", "rows", "view"]
CONTAINERS = ["helper", "vector", "nested"]
# More than any row has elements.
CONSTANT_PITCH = 301


@dataclass(frozen=True)
class Call:
    n: int
    m: int
    k: int
    p: int = 0
    d: int = 0
    is_aligned: bool = False
    # Whether arguments or rows are the same memory, where the form has such.
    is_aliased: bool = False
    may_fall_back: bool = False

    def text(self) -> str:
        title = f"(n={self.n} m={self.m} k={self.k} p={self.p} d={self.d}"
        title += ", aliased)" if self.is_aliased else ")"
        if self.may_fall_back:
            title += " may fall back"
        elif not self.n * self.m * self.k:
            title += " may launch nothing"
        work = self.n * (self.m + 1) * (self.k + 1)
        flags = f"{int(self.is_aligned)}, {int(self.is_aliased)}"
        sizes = f"{self.n}, {self.m}, {self.k}, {self.p}, {self.d}"
        return (
            f'if (announce("{title}", {work}, isAnnotated))'
            f" once(isAnnotated, {sizes}, {flags});"
        )


@dataclass(frozen=True)
class Matrix:
    name: str
    layout: str
    pitch: str

    def __call__(self, row: str, column: str) -> str:
        if self.layout in ("array", "rows", "nested"):
            return f"{self.name}[{row}][{column}]"
        if self.layout == "view":
            return f"{self.name}({row}, {column})"
        if self.layout == "helper":
            return f"cell({self.name}, {self.pitch}, {row}, {column})"
        return f"{self.name}[({row}) * ({self.pitch}) + ({column})]"


@dataclass
class Draft:
    dice: Dice
    type: str
    counter: str
    layouts: Sequence[str]
    # The odds of each departure from the tidiest way to write something.
    untidiness: float = 0.2
    parameters: Lines = field(default_factory=list)
    arguments: Lines = field(default_factory=list)
    setup: Lines = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)

    def departs(self) -> bool:
        return self.dice.chance(self.untidiness)

    def vector(self, name: str, count: str) -> None:
        self.setup.append(f'T *{name} = call.data<T>("{name}", {count});')
        self.parameters.append(f"T *{name}")
        self.arguments.append(name)

    def matrix(self, name: str, rows: str, columns: str, layout: str = "") -> Matrix:
        layout = layout or self.dice.choice(self.layouts)
        constant = str(CONSTANT_PITCH)
        pitches = {"padded": f"{columns} + p", "constant": constant, "array": constant}
        pitch = pitches.get(layout, columns)
        self.setup.append(f'T *{name} = call.data<T>("{name}", ({rows}) * ({pitch}));')
        block, held = f"({name}, {rows}, {pitch})", f"{name}Rows"
        parameter, declaration = {
            "array": (f"T (*{name})[{pitch}]", f"auto {held} = (T(*)[{pitch}]){name}"),
            "rows": (f"T **{name}", f"T **{held} = rowsOf{block}"),
            "view": (f"View<T> {name}", f"View<T> {held}{{{name}, {pitch}}}"),
            "vector": (f"std::vector<T> &{name}", f"Flat<T> {held}{block}"),
            "nested": (
                f"std::vector<std::vector<T>> &{name}",
                f"Nested<T> {held}{block}",
            ),
        }.get(layout, (f"T *{name}", f"T *{held} = {name}"))
        self.setup.append(f"{declaration};")
        self.parameters.append(parameter)
        self.arguments.append(held)
        return Matrix(name, layout, pitch)

    def loop(
        self,
        name: str,
        end: str,
        body: Lines,
        is_annotated: bool = False,
        start: str = "0",
        is_downward: bool = False,
    ) -> Lines:
        is_signed = self.counter in ("int", "long")
        head = f"{name} = {start}; {name} < {end}; ++{name}"
        if is_downward and is_signed:
            head = f"{name} = {end} - 1; {name} >= {start}; --{name}"
        elif is_downward:
            head = f"{name}1 = {end}; {name}1 > {start}; --{name}1"
            body = [f"const I {name} = {name}1 - 1;", *body]
        elif is_signed and self.departs():
            head = f"{name} = {start}; {name} <= {end} - 1; {name}++"
        elif start == "0" and end in ("n", "m", "k") and self.departs():
            head = f"{name} = 0; {name} != {end}; ++{name}"
        return [PARALLEL] * is_annotated + braced(f"for (I {head})", body)

    def add(self, total: str, term: str) -> str:
        if self.departs():
            return f"addTo<T>({total}, {term});"
        if self.departs():
            return f"{total} = {total} + {term};"
        return f"{total} += {term};"

    def multiply(self, left: str, right: str) -> str:
        if self.departs():
            left, right = right, left
        return f"times({left}, {right})" if self.departs() else f"{left} * {right}"

    def program(self, seed: int, name: str, body: Lines) -> Lines:
        """A loop reports only one fall back, so the calls with an excuse come last."""
        signature = f"(I n, I m, I k, I p, I d, {', '.join(self.parameters)})"
        once = [
            "Call call(n, m, k, isAligned);",
            *self.setup,
            f"opaque(isAnnotated ? {name} : sequential)"
            f"(n, m, k, p, d, {', '.join(self.arguments)});",
        ]
        calls = sorted(self.calls, key=lambda call: call.may_fall_back)
        return braced(
            f"namespace nest{seed}",
            [
                "using namespace fuzz;",
                f"using T = {self.type}; using I = {self.counter};",
                *braced(f"void {name}{signature}", body),
                *braced(
                    f"{UNOPTIMISED} void sequential{signature}",
                    [line for line in body if line.strip() != PARALLEL],
                ),
                *braced(
                    f"{UNOPTIMISED} void once(bool isAnnotated, i64 n, i64 m, i64 k,"
                    " i64 p, i64 d, bool isAligned, bool isAliased)",
                    once,
                ),
                *braced(
                    f"{UNOPTIMISED} void run(bool isAnnotated)",
                    [call.text() for call in calls],
                ),
            ],
        )


def unit(programs: dict[int, Lines], *more_headers: str) -> list[Source]:
    folder = Path(__file__).parent.parent
    headers = ("Harness.h", "Shapes.h", "Nests.h", *more_headers)
    lines = [(folder / name).read_text() for name in headers]
    for seed, program in programs.items():
        lines += [f'#line 1 "seed{seed}.cpp"', *program]
    cases = [f"{{{seed}, nest{seed}::run}}," for seed in programs]
    body = braced("const fuzz::Case programs[] =", cases, ";")
    body.append("return fuzz::main(programs, argc, argv);")
    lines += braced("int main(int argc, char **argv)", body)
    return [Source("nests", "\n".join([*lines, ""]))]
