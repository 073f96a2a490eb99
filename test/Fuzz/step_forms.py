"""Iterations that are small programs, with parallel loops inside serial ones.

Each has a matrix of m by k, a column of m, and a few rows of k.
"""

from __future__ import annotations

from model import Lines, braced
from shape import Shape

ROOM = 70


class _Program:
    def __init__(self, shape: Shape, rows: list[str]) -> None:
        self.shape = shape
        self.dice = shape.dice
        self.rows = rows
        self.budget = 7

    def block(self, counters: list[str]) -> Lines:
        lines = []
        for _ in range(self.dice.randint(1, 3)):
            options = [(3, self.stencil), (2, self.total), (1, self.element)]
            options += [(1, self.running), (2, self.matrix), (1, self.changes)]
            options += [(2, self.tally)] * ("own" in self.rows)
            if len(counters) < 2 and self.budget > 1:
                options += [(3, self.serial), (1, self.branch)]
            self.budget -= 1
            lines += braced("", self.dice.weighted(options)(counters))
            if self.budget <= 0:
                break
        return lines

    def mixed(self, a: str, b: str) -> str:
        return f"T({self.shape.term(a, b)}) * W(3) + W(carry)"

    def start(self, counters: list[str]) -> str:
        return self.dice.choice(["0", "0", *counters])

    def stencil(self, counters: list[str]) -> Lines:
        target, source = self.dice.sample(self.rows, 2)
        at = self.dice.choice(["j", "k - 1 - j", "(j + 1) % k", "j / 2"])
        value = self.mixed(f"{target}[j]", f"{source}[{at}]")
        step = [f"{target}[j] = {value};"]
        return self.shape.loop("j", "k", step, self.start(counters))

    def fold(self, value: str, start: str) -> Lines:
        operator = self.shape.operator()
        step = [self.shape.update("total", operator, value)]
        return [
            f"T total = {self.shape.initial(operator)};",
            *self.shape.loop("j", "k", step, start),
        ]

    def total(self, counters: list[str]) -> Lines:
        fold = self.fold(f"{self.dice.choice(self.rows)}[j]", self.start(counters))
        return [*fold, "carry = carry * W(5) + total;"]

    def element(self, _: list[str]) -> Lines:
        target, source = self.dice.choices(self.rows, k=2)
        return [f"carry += {source}[k - 1];", f"{target}[k / 2] = carry;"]

    def running(self, _: list[str]) -> Lines:
        target, source = self.dice.sample(self.rows, 2)
        step = [f"{target}[j] = total += {source}[j];"]
        return ["T total = carry;", *self.shape.loop("j", "k", step)]

    def changes(self, counters: list[str]) -> Lines:
        value = self.dice.choice(["fixed[j]", "T(fixed[j] >> 1)", "x[j]"])
        use = self.dice.choice(["total += now > last;", "y[j] += now ^ last;"])
        step = [f"const T now = {value};", use, "last = now;"]
        loop = self.shape.loop("j", "k", step, self.start(counters))
        return ["T total = 0, last = carry;", *loop, "carry += total + last;"]

    def tally(self, _: list[str]) -> Lines:
        value, rows = self.dice.choice([("x[j]", False), ("matrix[r * k + j]", True)])
        step = self.shape.update(f"own[{value} % k]", self.shape.operator(), "y[j]")
        loop = self.shape.loop("j", "k", [step])
        return self.shape.loop("r", "m", loop) if rows else loop

    def matrix(self, counters: list[str]) -> Lines:
        row, cell = self.dice.choice(self.rows), "matrix[r * k + j]"
        step = [f"{cell} = {self.mixed(cell, f'T({row}[j] + first)')};"]
        start = self.dice.choice([self.start(counters), "r"])
        parts = [
            [
                f"const T first = {self.dice.choice(['column[r]', 'matrix[r * k]'])};",
                *self.shape.loop("j", "k", step, start),
            ],
            [*self.fold(f"W({cell}) * W({row}[j])", start), "column[r] += total;"],
        ]
        chosen = self.dice.sample(parts, self.dice.choice([1, 1, 2]))
        body = [line for part in chosen for line in braced("", part)]
        return self.shape.loop("r", "m", body, self.start(counters))

    def serial(self, counters: list[str]) -> Lines:
        t = "tu"[len(counters)]
        body = self.block([*counters, t])
        if self.dice.chance(0.25):
            return braced(f"for (I {t} = 1; {t} < k; {t} *= 3)", body)
        ends = ["m % 4", "m % 3 + 2", "m % 3 + 2", "I(i % 3)", "I(e[i] % 4)", *counters]
        body += ["if (carry % 4 == 0) break;"] * self.dice.chance(0.1)
        return self.shape.loop(t, self.dice.choice(ends), body)

    def branch(self, counters: list[str]) -> Lines:
        test = self.dice.choice(["carry & 4", "i % 3", "m & 1", *counters])
        sides = [
            self.dice.choice([self.stencil, self.matrix, self.total])(counters)
            for _ in range(2)
        ]
        otherwise = braced("else", sides[1]) * self.dice.chance(0.5)
        return [*braced(f"if ({test})", sides[0]), *otherwise]


def row_tables(s: Shape) -> Lines:
    """Each row of k keys updates its own table of m elements."""
    dice = s.dice
    s.draw([1, 2, 3, 9, 40], [1, 7, 256, 3000], [1, 33, 257, 2049, 5000], 1 << 40)
    s.sizes[0], s.sizes[-1] = (3, 7, 33), (2, 2100, 20_000)
    s.array("key", "n * k", dice.choice(["u16", "i32", "u32"]), "keys", "m")
    s.array("a", "n * k")
    s.array("t", "n * m")
    s.array("first", "n", "i32", "keys", "n")
    operator = s.operator()
    row = dice.choice(["i * m", "i * m", "first[i] * m"])
    at = dice.choice(["key[i * k + j]", "key[j]", "m - 1 - key[j]"])
    update = s.update(f"t[{row} + {at}]", operator, "a[i * k + j]")
    guard = "if (a[i * k + j] > 1) " * dice.chance(0.25)
    body = s.loop("j", "k", [f"{guard}{{ {update} }}"])
    if row == "i * m" and dice.chance(0.5):
        body = [*s.loop("j", "m", [f"t[i * m + j] = {s.initial(operator)};"]), *body]
    return s.parallel("i", "n", body)


def steps(s: Shape) -> Lines:
    dice = s.dice
    if dice.chance(0.25):
        s.type, s.wide = ("u32", "u32") if s.type in ("u8", "u16") else (s.type, s.wide)
        return row_tables(s)
    # Repeated steps would soon take floats beyond what is exact.
    if s.is_float:
        s.type, s.wide, s.is_float = "u32", "u32", False
    widths = [1, 2, 5, 8, 9, 16, 31, 33, 64, ROOM]
    rows = ["x", "y"]
    body = ["T *x = a + i * k, *y = b + i * k, carry = T(i);"]
    body.append("T *matrix = c + i * m * k, *column = d + i * m;")
    if dice.chance(0.4):
        rows.append("own")
        body += [f"T own[{ROOM}];", *s.loop("j", "k", ["own[j] = x[j] + 1;"])]
    else:
        widths += [128, 257, 600]
    s.draw([1, 2, 3, 5, 9, 33, 70], [0, 1, 2, 3, 7, 10, 17, 35], widths, 100_000)
    counts = {"a": "n * k", "b": "n * k", "c": "n * m * k", "d": "n * m", "e": "n"}
    for name, count in counts.items():
        s.array(name, count)
    s.array("fixed", "k")
    program = _Program(s, rows)
    body += [*program.serial([]), *program.block([])]
    return s.parallel("i", "n", [*body, f"e[i] = carry + {rows[-1]}[0];"])
