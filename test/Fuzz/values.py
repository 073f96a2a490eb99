"""C++ values with known bounds, and arithmetic on them that is always defined and
exact.

A float always holds a small integer and never -0, so neither reassociation nor fusion
changes a bit.
"""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Scalar:
    """An arithmetic type, and the range that a variable of it may hold."""

    name: str
    bits: int
    low: int
    high: int
    is_float: bool = False

    def __str__(self) -> str:
        return self.name

    @property
    def is_signed(self) -> bool:
        return self.low < 0

    def holds(self, low: int, high: int) -> bool:
        return self.low <= low and high <= self.high


BOOL = Scalar("bool", 1, 0, 1)
I8, I16, I32, I64 = SIGNED = [
    Scalar(f"i{n}", n, -(1 << n - 1), (1 << n - 1) - 1) for n in (8, 16, 32, 64)
]
U8, U16, U32, U64 = UNSIGNED = [
    Scalar(f"u{n}", n, 0, (1 << n) - 1) for n in (8, 16, 32, 64)
]
F32, F64 = FLOATS = [
    Scalar(f"f{n}", n, -(1 << 15), 1 << 15, is_float=True) for n in (32, 64)
]
INTEGERS = SIGNED + UNSIGNED
NUMBERS = INTEGERS + FLOATS
SCALARS = [*NUMBERS, I32, BOOL]
EXACT_IN_FLOAT = 1 << 24


@dataclass(frozen=True)
class Value:
    """An expression without side effects, which needs no parentheses as an operand."""

    text: str
    type: Scalar
    low: int
    high: int

    def __str__(self) -> str:
        return self.text

    @property
    def magnitude(self) -> int:
        return max(-self.low, self.high)


def unknown(text: str, type_: Scalar) -> Value:
    return Value(text, type_, type_.low, type_.high)


def literal(number: int, type_: Scalar = I32) -> Value:
    if number == I64.low:
        text = f"({number + 1} - 1)"
    elif type_ == I32 and number != I32.low:
        text = f"({number})" if number < 0 else str(number)
    else:
        text = f"{type_}({number}{'u' if number > I64.high else ''})"
    return Value(text, type_, number, number)


def convert(value: Value, to: Scalar) -> Value:
    if to.holds(value.low, value.high):
        return Value(
            value.text if value.type == to else f"{to}({value})",
            to,
            value.low,
            value.high,
        )
    if to.is_float:
        return convert(convert(value, I8), to)
    return unknown(f"{to}({integer(value)})", to)


def integer(value: Value) -> Value:
    return convert(value, I32) if value.type.is_float else value


def assignable(value: Value, to: Scalar) -> Value:
    """Leaves a conversion implicit where that is defined."""
    return convert(value, to) if to.is_float or value.type.is_float else value


def promoted(type_: Scalar) -> Scalar:
    return I32 if type_.bits < 32 else type_


def unsigned(type_: Scalar) -> Scalar:
    return U64 if type_.bits == 64 else U32


def common(left: Scalar, right: Scalar) -> Scalar:
    """The usual arithmetic conversions of two integer types."""
    return max(promoted(left), promoted(right), key=lambda type_: type_.high)


def arithmetic(left: Value, operator: str, right: Value) -> Value:
    """Integer + - *, done as unsigned only where it could overflow."""
    type_ = common(left.type, right.type)
    ends = [
        {"+": a + b, "-": a - b, "*": a * b}[operator]
        for a in (left.low, left.high)
        for b in (right.low, right.high)
    ]
    if type_.holds(min(ends), max(ends)):
        return Value(f"({left} {operator} {right})", type_, min(ends), max(ends))
    type_ = unsigned(type_)
    return unknown(f"({convert(left, type_)} {operator} {right})", type_)


def multiply_add(type_: Scalar, first: Value, second: Value, addend: Value) -> Value:
    first, second, addend = (
        convert(first, type_),
        convert(convert(second, I8), type_),
        convert(addend, type_),
    )
    bound = first.magnitude * second.magnitude + addend.magnitude
    return Value(f"({first} * {second} + {addend})", type_, -bound, bound)


def below(value: Value, limit: int) -> Value:
    """Folds a value into [0, limit)."""
    value = integer(value)
    if value.low >= 0 and value.high < limit:
        return value
    if limit & (limit - 1) == 0:
        return Value(f"({value} & {limit - 1})", promoted(value.type), 0, limit - 1)
    if value.low < 0:
        value = convert(value, unsigned(value.type))
    return Value(f"({value} % {limit})", promoted(value.type), 0, limit - 1)


def within(value: Value, magnitude: int) -> Value:
    """Folds a value into [-magnitude, magnitude], as a signed number."""
    if value.magnitude <= magnitude and value.type.is_signed:
        return value
    value = convert(
        value, I64 if value.type.bits == 64 or magnitude >= I32.high else I32
    )
    return Value(f"({value} % {magnitude + 1})", value.type, -magnitude, magnitude)
