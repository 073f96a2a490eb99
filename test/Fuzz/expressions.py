"""Random expressions without side effects."""

from __future__ import annotations

from model import Scope
from values import (
    BOOL,
    FLOATS,
    I32,
    I64,
    INTEGERS,
    SCALARS,
    U32,
    U64,
    Value,
    arithmetic,
    below,
    common,
    convert,
    integer,
    literal,
    multiply_add,
    promoted,
    unknown,
)


def expression(scope: Scope, depth: int = 2) -> Value:
    if depth <= 0:
        return scope.dice.choice(scope.values)
    form = scope.dice.weighted(
        [
            (4, _leaf),
            (6, _arithmetic),
            (3, _bitwise),
            (2, _shift),
            (2, _division),
            (3, _conversion),
            (2, _selection),
            (1, condition),
            (1, _unary),
            (1, _builtin),
            (1, _floating),
        ]
    )
    return form(scope, depth - 1)


def whole(scope: Scope, depth: int = 1) -> Value:
    return integer(expression(scope, depth))


def condition(scope: Scope, depth: int = 1) -> Value:
    """Mostly a test that goes both ways on random data."""
    dice = scope.dice
    kind = dice.weighted([(4, "residue"), (3, "compare"), (2 * (depth > 0), "logic")])
    if kind == "residue":
        residue = below(whole(scope, depth), dice.randint(2, 5))
        text = f"{residue} {dice.choice(['==', '!='])} {dice.randint(0, 1)}"
    elif kind == "compare":
        left = expression(scope, depth)
        text = f"{left} {dice.choice(['<', '<=', '>', '>='])} {_operand(scope, 0)}"
    else:
        left, right = condition(scope, depth - 1), condition(scope, depth - 1)
        text = f"{dice.choice(['', '!'])}{left} {dice.choice(['&&', '||'])} {right}"
    return unknown(f"({text})", BOOL)


def digest(scope: Scope) -> Value:
    """Depends on every variable, so that a wrong one shows."""
    result = whole(scope)
    for variable in scope.variables:
        result = arithmetic(arithmetic(result, "*", literal(3)), "+", integer(variable))
    return result


def _leaf(scope: Scope, _depth: int) -> Value:
    if scope.readers and scope.dice.chance(0.7):
        return scope.dice.choice(scope.readers)(scope)
    return expression(scope, 0)


def _operand(scope: Scope, depth: int) -> Value:
    if scope.dice.chance(0.3):
        type_ = scope.dice.choice([I32, I32, I32, *INTEGERS])
        return literal(scope.dice.number(type_), type_)
    return whole(scope, depth)


def _arithmetic(scope: Scope, depth: int) -> Value:
    return arithmetic(
        whole(scope, depth), scope.dice.choice("++-*"), _operand(scope, depth)
    )


def _bitwise(scope: Scope, depth: int) -> Value:
    left, right = whole(scope, depth), _operand(scope, depth)
    return unknown(
        f"({left} {scope.dice.choice('&|^^')} {right})", common(left.type, right.type)
    )


def _shift(scope: Scope, depth: int) -> Value:
    left = whole(scope, depth)
    type_, operator = promoted(left.type), scope.dice.choice(["<<", ">>"])
    return unknown(
        f"({left} {operator} {below(_operand(scope, 0), type_.bits)})", type_
    )


def _division(scope: Scope, depth: int) -> Value:
    left, operator = whole(scope, depth), scope.dice.choice("/%")
    if scope.dice.chance(0.5):
        right = literal(scope.dice.choice([2, 3, 7, 16, 1000, -2, -5]))
        return unknown(f"({left} {operator} {right})", common(left.type, I32))
    right = whole(scope, 0)
    return unknown(
        f"({right} > 0 ? {left} {operator} {right} : 1)", common(left.type, right.type)
    )


def _conversion(scope: Scope, depth: int) -> Value:
    return convert(expression(scope, depth), scope.dice.choice(SCALARS))


def _selection(scope: Scope, depth: int) -> Value:
    left, right = whole(scope, depth), _operand(scope, depth)
    type_ = left.type if left.type == right.type else common(left.type, right.type)
    if scope.dice.chance(0.3):
        return unknown(
            f"fuzz::{scope.dice.choice(['min', 'max'])}<{type_}>({left}, {right})",
            type_,
        )
    return unknown(f"({condition(scope, 0)} ? {left} : {right})", type_)


def _unary(scope: Scope, depth: int) -> Value:
    value = whole(scope, depth)
    if scope.dice.chance(0.5):
        return arithmetic(literal(0), "-", value)
    return unknown(f"(~{convert(value, promoted(value.type))})", promoted(value.type))


def _builtin(scope: Scope, depth: int) -> Value:
    value = whole(scope, depth)
    return scope.dice.choice(
        [
            Value(f"__builtin_popcountl({value})", I32, 0, 64),
            Value(f"__builtin_clz({convert(value, U32)} | 1)", I32, 0, 31),
            Value(f"__builtin_ctzl({convert(value, U64)} | 1ul << 63)", I32, 0, 63),
            Value(f"__builtin_labs({convert(value, I32)})", I64, 0, 1 << 31),
            unknown(f"__builtin_bswap32({value})", U32),
            unknown(f"__builtin_rotateleft32({value}, {whole(scope, 0)})", U32),
        ]
    )


def _floating(scope: Scope, depth: int) -> Value:
    type_ = scope.dice.choice(FLOATS)
    return multiply_add(
        type_, expression(scope, depth), expression(scope, 0), expression(scope, 0)
    )
