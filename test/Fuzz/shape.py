"""The types, arrays and sizes of a shape, and the pieces that its forms share.

The generated function has the sizes n, m and k. T is the element, W a type in which
arithmetic on T cannot overflow, I the counter and S a signed type for positions.
"""

from __future__ import annotations

from collections.abc import Sequence

from model import PARALLEL, Dice, Lines, braced

EDGES = [1, 2, 3, 4, 5, 8, 16, 31, 32, 33, 63, 64, 65, 127, 128, 129, 255, 256, 257]
LONG = [*EDGES, 1000, 1023, 1024, 1025, 2049]
HUGE = [*LONG[7:], 4095, 4096, 4097, 8191, 16385, 32768, 65537, 100003, 262147]


class Shape:
    def __init__(self, dice: Dice) -> None:
        self.dice = dice
        self.type = dice.choice(["u8", "u16", "u32", "u32", "u64", "f32", "f32", "f64"])
        self.is_float = self.type.startswith("f")
        self.wide = "u32" if self.type in ("u8", "u16") else self.type
        self.counter = dice.choice(["i32", "i32", "u64", "u32"])
        self.signed = "i64" if self.counter == "u64" else "i32"
        self.arrays: list[tuple[str, str, str]] = []
        self.sizes: list[tuple[int, int, int]] = []
        self.may_fix_k = True
        self.alignment_odds = 0.6
        self.output_count = "0"

    def array(
        self, name: str, count: str, type_: str = "T", kind: str = "data", *more: str
    ) -> None:
        """`kind` is a member of Call."""
        words = ", ".join([f'"{name}"', count, *more])
        self.arrays.append((name, type_, f"call.{kind}<{type_}>({words})"))

    def alias(self, name: str, pointer: str) -> None:
        self.arrays.append((name, "T", pointer))

    def operands(self, count: str, other: str) -> None:
        """Makes the inputs a and b and the output c, at times in one allocation."""
        self.output_count = other
        way = self.dice.weighted([(8, "apart"), (1, "same"), (1, "adjacent")])
        if way == "adjacent":
            self.array("a", f"2 * ({count}) + {other}")
            self.alias("b", f"a + {count}")
            self.alias("c", f"b + {count}")
            return
        self.array("a", f"{count} + 1")
        if way == "same":
            self.alias("b", f"a + {self.dice.randint(0, 1)}")
        else:
            self.array("b", count)
        self.array("c", other)

    def draw(
        self,
        ns: Sequence[int],
        ms: Sequence[int] = (1,),
        ks: Sequence[int] = (1,),
        work: int = 1_500_000,
    ) -> None:
        """The first call is small enough for an interpreter."""
        while len(self.sizes) < 8:
            n, m, k = (self.dice.choice(options) for options in (ns, ms, ks))
            if n * (m + 1) * (k + 1) <= (work if self.sizes else 20_000):
                self.sizes.append((n, m, k))

    def loop(self, counter: str, end: str, body: Lines, start: str = "0") -> Lines:
        if self.dice.chance(0.06):
            return braced(f"for (I {counter} = {end}; {counter}-- > {start};)", body)
        return braced(
            f"for (I {counter} = {start}; {counter} < {end}; ++{counter})", body
        )

    def parallel(self, counter: str, end: str, body: Lines, start: str = "0") -> Lines:
        return [PARALLEL, *self.loop(counter, end, body, start)]

    def nest(self, axes: Sequence[tuple[str, str, str]], body: Lines) -> Lines:
        """Each axis is a counter, its start and its end. They come in any order."""
        order = self.dice.sample(axes, len(axes)) if self.dice.chance(0.3) else axes
        for counter, start, end in reversed(order):
            body = self.parallel(counter, end, body, start)
        return body

    def cell(self, row: str, rows: str, column: str, columns: str) -> str:
        if self.dice.chance(0.65):
            return f"{row} * {columns} + {column}"
        return f"{column} * {rows} + {row}"

    def operator(self) -> str:
        bitwise = [] if self.is_float else ["^", "|", "&"]
        return self.dice.choice(["+", "+", "+", "+", "min", "max", *bitwise])

    def update(self, target: str, operator: str, value: str) -> str:
        if operator not in ("min", "max"):
            return f"{target} {operator}= T({value});"
        if self.dice.chance(0.5):
            return f"{target} = {operator}<T>({target}, {value});"
        sign = "<" if operator == "min" else ">"
        return f"if (T({value}) {sign} {target}) {target} = T({value});"

    def initial(self, operator: str) -> str:
        if operator in ("min", "&"):
            return "T(100)" if self.is_float else "T(-1)"
        return self.dice.choice(["T(0)", "T(0)", "T(3)"])

    def term(self, a: str, b: str) -> str:
        """Never a negative zero, so that no minimum depends on an order."""
        forms = [f"W({a}) + W({b})", f"({a} < {b} ? W({b}) - W({a}) : W({a}) - W({b}))"]
        if not self.is_float:
            forms += [f"W({a}) ^ W({b})", f"W({a}) / (W({b}) | 1)"]
        return self.dice.choice(forms)

    def fold(self, target: str, operator: str, a: str, b: str) -> str:
        is_product = operator == "+" and self.dice.chance(0.75)
        value = f"W({a}) * W({b})" if is_product else self.term(a, b)
        return self.update(target, operator, value)
