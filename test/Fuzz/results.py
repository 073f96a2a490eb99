"""Results that iterations share: reductions, argmin, histograms, flags and last
values."""

from __future__ import annotations

from dataclasses import dataclass

from expressions import condition, expression, whole
from memory import index_array, writable_array
from model import Dice, Lines, Program, Scope, braced
from values import (
    BOOL,
    EXACT_IN_FLOAT,
    I32,
    I64,
    INTEGERS,
    NUMBERS,
    SCALARS,
    U8,
    Scalar,
    assignable,
    below,
    convert,
    literal,
    promoted,
    unknown,
    within,
)

# Few enough that a product of this many threes, times a small initial value, is exact
# in any type.
MOST_FACTORS = 5
SMALL = 100


@dataclass(frozen=True)
class Reduction:
    operator: str
    type: Scalar

    @staticmethod
    def any(dice: Dice) -> Reduction:
        operator = dice.choice(
            ["+", "+", "+", "-", "*", "min", "max", "&", "|", "^", "&&", "||"]
        )
        if operator in ("&&", "||"):
            return Reduction(operator, dice.choice([BOOL, BOOL, BOOL, I32, U8]))
        return Reduction(
            operator, dice.choice([*INTEGERS, BOOL] if operator in "&|^" else NUMBERS)
        )

    @property
    def can_overflow(self) -> bool:
        return self.operator in "+-*" and (
            self.type.is_float or (self.type.is_signed and self.type.bits >= 32)
        )

    def initial(self, dice: Dice) -> int:
        if self.can_overflow:
            return dice.choice([0, 1, dice.randint(-SMALL, SMALL)]) or int(
                self.operator == "*"
            )
        return dice.number(self.type)

    def update(self, scope: Scope, target: str) -> Lines:
        """Defined and exact in any order, however often each iteration comes here."""
        dice, operator = scope.dice, self.operator
        if operator in ("min", "max"):
            return self._extremum(scope, target)
        if operator in ("&&", "||"):
            return self._logical(scope, target)
        term = self._factor(scope) if operator == "*" else self._term(scope)
        forms = [f"{target} {operator}= {term};"] * 3 + [
            f"{target} = {target} {operator} {term};"
        ]
        if operator != "-":
            forms.append(f"{target} = {term} {operator} {target};")
        if operator in "+-" and (
            not self.can_overflow or _updates(scope) < EXACT_IN_FLOAT // 2
        ):
            forms.append(f"{target}{operator * 2};")
        return [dice.choice(forms)]

    def _term(self, scope: Scope) -> str:
        value = expression(scope)
        if self.can_overflow:
            limit = (EXACT_IN_FLOAT if self.type.is_float else self.type.high) // 2
            return assignable(within(value, limit // _updates(scope)), self.type).text
        value = convert(value, self.type)
        # Without a rare condition, every bit would soon be the same.
        if self.operator in "&|" and self.type != BOOL:
            bit = f"({self.type}(1) << {below(value, self.type.bits)})"
            neutral, term = (
                (f"~{self.type}(0)", f"~{bit}") if self.operator == "&" else ("0", bit)
            )
            return f"({_rarely(scope)} ? {term} : {neutral})"
        return value.text

    def _factor(self, scope: Scope) -> str:
        if not self.can_overflow:
            # An odd factor keeps the product from reaching zero.
            type_ = self.type if promoted(self.type) == self.type else U8
            return f"({convert(whole(scope), type_)} | 1)"
        sign = f"({condition(scope)} ? -1 : 1)"
        if scope.repeats > MOST_FACTORS:
            return sign
        chosen = scope.dice.randint(0, scope.slot.extent)
        return f"({scope.slot.index} == {chosen} ? 3 : {sign})"

    def _extremum(self, scope: Scope, target: str) -> Lines:
        name, beats = (
            scope.program.name("candidate"),
            "<" if self.operator == "min" else ">",
        )
        forms = [
            f"if ({name} {beats} {target}) {target} = {name};",
            f"{target} = {name} {beats} {target} ? {name} : {target};",
            f"{target} = {target} {beats}= {name} ? {target} : {name};",
            f"{target} = fuzz::{self.operator}({target}, {name});",
        ]
        if self.type.is_float:
            suffix = "f" if self.type.bits == 32 else ""
            forms.append(
                f"{target} = __builtin_f{self.operator}{suffix}({target}, {name});"
            )
        return [
            f"const {self.type} {name} = {convert(expression(scope), self.type)};",
            scope.dice.choice(forms),
        ]

    def _logical(self, scope: Scope, target: str) -> Lines:
        test = _sometimes(scope)
        test = f"!{test}" if self.operator == "&&" else test
        left, right = scope.dice.sample([target, test], 2)
        return [f"{target} = {left} {self.operator} {right};"]


def shared_result(scope: Scope) -> Lines:
    form = scope.dice.weighted(
        [
            (8, _reduce),
            (3, _argument),
            (4, _scatter),
            (1, _flag),
            (3, _private),
            (1, _scratch),
        ]
    )
    return form(scope)


def _updates(scope: Scope) -> int:
    return max(scope.slot.extent * scope.repeats, 1)


def _rarely(scope: Scope) -> str:
    period = scope.slot.extent // 3 + 2
    return f"({scope.slot.index} % {period} == {scope.dice.randint(0, 2)})"


def _sometimes(scope: Scope) -> str:
    return scope.dice.choice([_rarely(scope), condition(scope).text])


def _target(program: Program, type_: Scalar, initial: int) -> str:
    """One variable, member or fixed element that outlives the nest."""
    home = program.dice.weighted(
        [
            (5, "local"),
            (1, "member"),
            (1, "global"),
            (1, "pointer"),
            (1, "element"),
            (1, "field"),
        ]
    )
    if home == "local":
        return program.outside("result", type_, initial)
    name, first = program.name("result"), literal(initial, type_)
    if home in ("member", "global"):
        (program.members if home == "member" else program.declarations).append(
            f"{type_} {name};"
        )
        path = f"self.{name}" if home == "member" else name
        program.before_call.append(f"{path} = {first};")
        program.after_call.append(f'fuzz::observe("{name}", {path});')
        return name
    if home == "field":
        holder = f"struct {{ u8 before; {type_} value; u8 after; }}"
        program.before_nest.append(f"{holder} {name} = {{1, {first}, 2}};")
        program.after_nest += [
            f'fuzz::observe("{name}", {name}.{part});'
            for part in ("before", "value", "after")
        ]
        return f"{name}.value"
    count = 1 if home == "pointer" else program.dice.randint(2, 5)
    index, data = (
        program.dice.randrange(count),
        program.hold(f"fuzz::array<{type_}>({count})"),
    )
    program.before_call.append(f"{data}[{index}] = {first};")
    name = writable_array(program, type_, count, data)
    return (
        f"(*{name})"
        if home == "pointer"
        else f"{name}[{program.given('index', index, I32)}]"
    )


def _reduce(scope: Scope) -> Lines:
    reduction = Reduction.any(scope.dice)
    target = _target(scope.program, reduction.type, reduction.initial(scope.dice))
    lines = reduction.update(scope, target)
    if scope.dice.chance(0.3):
        lines = braced(f"if ({condition(scope)})", lines)
        # Two spellings of a float's extremum differ at NaN, and make no reduction.
        is_one = not (reduction.type.is_float and reduction.operator in ("min", "max"))
        if scope.dice.chance(0.4) and is_one:
            lines += braced("else", reduction.update(scope, target))
    return lines


def _argument(scope: Scope) -> Lines:
    """Argmin or argmax, mostly over so few values that there are ties."""
    program, dice = scope.program, scope.dice
    type_, comparison = dice.choice(NUMBERS), dice.choice(["<", "<=", ">", ">="])
    worst = type_.high if comparison[0] == "<" else type_.low
    best = _target(program, type_, dice.choice([worst, worst, dice.number(type_)]))
    where, name = (
        _target(program, dice.choice([I32, I64]), -1),
        program.name("candidate"),
    )
    value = (
        below(whole(scope), dice.randint(2, 20))
        if dice.chance(0.7)
        else expression(scope)
    )
    updates = dice.sample([f"{best} = {name};", f"{where} = {scope.slot.index};"], 2)
    return [
        f"const {type_} {name} = {convert(value, type_)};",
        *braced(f"if ({name} {comparison} {best})", updates),
    ]


def _scatter(scope: Scope) -> Lines:
    program, dice = scope.program, scope.dice
    reduction = (
        Reduction("+", dice.choice(NUMBERS))
        if dice.chance(0.4)
        else Reduction.any(dice)
    )
    count = dice.choice([2, 5, 16, 256, 5000])
    maker = (
        f"fuzz::arrayBetween<{reduction.type}>({count}, {-SMALL}, {SMALL})"
        if reduction.can_overflow
        else ""
    )
    bins = writable_array(program, reduction.type, count, maker)
    if dice.chance(0.4):
        indices = index_array(program, scope.slot.extent, 0, count - 1)
        index = f"{indices}[{scope.slot.index}]"
    else:
        index = below(whole(scope), count).text
    name = program.name("bin")
    return [f"const i32 {name} = {index};", *reduction.update(scope, f"{bins}[{name}]")]


def _flag(scope: Scope) -> Lines:
    type_ = scope.dice.choice([BOOL, BOOL, *NUMBERS])
    target = _target(scope.program, type_, 0)
    return [f"if ({_sometimes(scope)}) {target} = 1;"]


def _private(scope: Scope) -> Lines:
    type_ = scope.dice.choice(SCALARS)
    name = scope.program.outside("last", type_, scope.dice.number(type_))
    lines = [f"{name} = {assignable(expression(scope), type_)};"]
    if scope.dice.chance(0.4):
        return braced(f"if ({_sometimes(scope)})", lines)
    scope.add_variable(unknown(name, type_))
    return lines


def _scratch(scope: Scope) -> Lines:
    program, type_, size = (
        scope.program,
        scope.dice.choice(NUMBERS),
        scope.dice.randint(2, 4),
    )
    name = program.name("scratch")
    program.before_nest.append(f"{type_} {name}[{size}] = {{}};")
    program.after_nest += [
        f'fuzz::observe("{name}", {name}[{index}], {index});' for index in range(size)
    ]
    lines = [
        f"{name}[{index}] = {assignable(expression(scope, 1), type_)};"
        for index in range(size)
    ]
    scope.readers.append(
        lambda at: unknown(f"{name}[{below(whole(at, 0), size)}]", type_)
    )
    scope.add_variable(unknown(f"{name}[0]", type_))
    return lines
