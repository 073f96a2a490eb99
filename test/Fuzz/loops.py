"""The headers of parallel loops. Each has a known trip count and gives every iteration
a slot."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from memory import read_only_array, writable_array
from model import Dice, Lines, Program, Scope, Slot
from values import (
    I32,
    I64,
    INTEGERS,
    NUMBERS,
    U64,
    UNSIGNED,
    Scalar,
    Value,
    convert,
    literal,
    promoted,
    unknown,
)

TRIP_COUNTS = [
    1,
    2,
    3,
    5,
    7,
    16,
    31,
    32,
    33,
    63,
    64,
    65,
    100,
    127,
    255,
    256,
    257,
    1000,
    1023,
    1025,
    4099,
    66001,
]
MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "!=": "!="}


@dataclass(frozen=True)
class Loop:
    header: str
    slot: Slot
    values: list[Value] = field(default_factory=list)
    variables: list[Value] = field(default_factory=list)
    # The first statements of the body.
    opening: Lines = field(default_factory=list)


def loop(scope: Scope, room: int) -> Loop:
    """A loop inside `scope`, whose slots number about `room` at most."""
    dice = scope.dice
    trips = (
        0
        if dice.chance(0.04)
        else dice.choice([count for count in TRIP_COUNTS if count <= max(room, 3)])
    )
    is_triangular = (
        bool(scope.axes) and 0 < scope.axes[-1].extent <= 2 * room and dice.chance(0.35)
    )
    if is_triangular:
        return _triangular(scope)
    form = dice.weighted(
        [
            (5, _plain),
            (10, _counted),
            (1, _wrapping),
            (1, _post_decrement),
            (3, _pointer),
            (3, _range),
        ]
    )
    return form(scope, trips)


def _counter(program: Program, type_: Scalar) -> tuple[str, str]:
    """The counter's name, and how the header introduces it."""
    if program.dice.chance(0.2):
        name = program.outside("i", type_, program.dice.number(type_))
        return name, name
    name = program.name("i")
    return name, f"{type_} {name}"


def _test(dice: Dice, counter: str, comparison: str, bound: str) -> str:
    return (
        f"{bound} {MIRRORED[comparison]} {counter}"
        if dice.chance(0.2)
        else f"{counter} {comparison} {bound}"
    )


def _advance(program: Program, counter: str, step: int, type_: Scalar) -> str:
    dice, sign = program.dice, "+" if step > 0 else "-"
    if abs(step) == 1 and dice.chance(0.75):
        return dice.choice([f"{sign * 2}{counter}", f"{counter}{sign * 2}"])
    if step < 0 and type_.is_signed and dice.chance(0.3):
        return f"{counter} += {program.given('step', step, type_)}"
    size = program.given("step", abs(step), type_)
    return dice.choice(
        [f"{counter} {sign}= {size}"] * 3 + [f"{counter} = {counter} {sign} {size}"]
    )


def _plain(scope: Scope, trips: int) -> Loop:
    program, type_ = scope.program, scope.dice.choice([I32, I32, U64, I64])
    name, declared = _counter(program, type_)
    counter = Value(name, type_, 0, max(trips - 1, 0))
    bound = program.given("n", trips, scope.dice.choice([type_, I32, U64]))
    return Loop(
        f"for ({declared} = 0; {name} < {bound}; ++{name})",
        Slot(counter, trips),
        [counter],
    )


def _counted(scope: Scope, trips: int) -> Loop:
    """Any integer counter, start, step and comparison. Even the exit value fits the
    type."""
    program, dice = scope.program, scope.dice
    type_ = dice.choice([I32, *INTEGERS])
    width = type_.high - type_.low
    trips = min(trips, width)
    longest = min(width // max(trips, 1), type_.high)
    stride = min(dice.choice([1, 1, 1, 2, 3, 4, 7, 100, longest]), longest)
    travel = stride * trips
    lowest = dice.choice([0, 0, 1, dice.randint(-50, 50), type_.low, type_.high])
    lowest = min(max(lowest, type_.low), type_.high - travel)
    direction = dice.choice([1, 1, -1])
    start = lowest if direction > 0 else lowest + travel
    end = start + direction * travel

    comparison = dice.choice(
        ["<", "<", "<=", "!="] if direction > 0 else [">", ">=", "!="]
    )
    bound = end
    if comparison != "!=":
        bound -= direction * (dice.randrange(stride) + comparison.endswith("="))
    if not type_.holds(bound, bound):
        comparison, bound = comparison[0], end
    bound_type = dice.choice(
        [type_, type_, promoted(type_), U64 if type_ == U64 else I64]
    )

    name, declared = _counter(program, type_)
    first = program.given("start", start, type_)
    test = _test(dice, name, comparison, program.given("bound", bound, bound_type).text)
    advance = _advance(program, name, direction * stride, promoted(type_))
    last = end - direction * stride if trips else start
    counter = Value(name, type_, min(start, last), max(start, last))
    slot = _slot_of(program, counter, stride, trips)
    return Loop(f"for ({declared} = {first}; {test}; {advance})", slot, [counter])


def _slot_of(program: Program, counter: Value, stride: int, trips: int) -> Slot:
    """The counter itself where it is small, which leaves gaps between the slots of a
    strided loop."""
    span, type_ = counter.high - counter.low, promoted(counter.type)
    is_dense = stride <= 4 and span < 20000
    if is_dense and 0 <= counter.low <= 8:
        return Slot(counter, counter.high + 1 if trips else 0)
    lowest = program.given("lowest", counter.low, counter.type)
    if is_dense:
        return Slot(
            Value(f"({counter} - {lowest})", type_, 0, span), span + 1 if trips else 0
        )
    text = f"((u64({counter}) - u64({lowest})) / {literal(stride, U64)})"
    return Slot(Value(text, U64, 0, max(trips - 1, 0)), trips)


def _wrapping(scope: Scope, trips: int) -> Loop:
    """An unsigned counter that passes through zero on its way to a != bound."""
    program, dice = scope.program, scope.dice
    type_, direction = dice.choice(UNSIGNED), dice.choice([1, -1])
    trips = min(trips, type_.high)
    start = -direction * dice.randint(0, trips) & type_.high
    name, declared = _counter(program, type_)
    first = program.given("start", start, type_)
    bound = program.given("bound", start + direction * trips & type_.high, type_)
    advance = f"++{name}" if direction > 0 else f"--{name}"
    distance = f"{name} - {first}" if direction > 0 else f"{first} - {name}"
    return Loop(
        f"for ({declared} = {first}; {name} != {bound}; {advance})",
        Slot(Value(f"{type_}({distance})", type_, 0, max(trips - 1, 0)), trips),
        [unknown(name, type_)],
    )


def _post_decrement(scope: Scope, trips: int) -> Loop:
    type_ = scope.dice.choice([type_ for type_ in INTEGERS if type_.holds(0, trips)])
    name, declared = _counter(scope.program, type_)
    counter = Value(name, type_, 0, max(trips - 1, 0))
    header = (
        f"for ({declared} = {scope.program.given('n', trips, type_)}; {name}-- > 0;)"
    )
    return Loop(header, Slot(counter, trips), [counter])


def _triangular(scope: Scope) -> Loop:
    program, outer = scope.program, scope.axes[-1]
    type_ = scope.dice.choice(
        [type_ for type_ in [I32, *INTEGERS] if type_.holds(0, outer.extent)]
    )
    name, declared = _counter(program, type_)
    diagonal = convert(outer.index, type_)
    shape = scope.dice.choice(["below", "up to", "from", "above", "down"])
    if shape in ("from", "above"):
        size = program.given("n", outer.extent, type_)
        first = f"{diagonal} + 1" if shape == "above" else diagonal.text
        header = f"{declared} = {first}; {name} < {size}; ++{name}"
    elif shape == "down":
        header = f"{declared} = {diagonal}; {name} > 0; --{name}"
    else:
        comparison = "<" if shape == "below" else "<="
        header = f"{declared} = 0; {name} {comparison} {diagonal}; ++{name}"
    counter = Value(name, type_, 0, outer.extent - 1)
    return Loop(f"for ({header})", Slot(counter, outer.extent), [counter])


def _elements(scope: Scope, type_: Scalar, count: int) -> tuple[str, str]:
    """An array to walk, and its element type. Only the outermost loop has its elements
    to itself."""
    if scope.axes or scope.dice.chance(0.3):
        return read_only_array(scope.program, type_, count), f"const {type_}"
    return writable_array(scope.program, type_, count), type_.name


def _walk(header: str, slot: Slot, element: Value, element_type: str) -> Loop:
    if element_type.startswith("const"):
        return Loop(header, slot, [slot.index, element])
    return Loop(header, slot, [slot.index], [element])


def _pointer(scope: Scope, trips: int) -> Loop:
    program, dice = scope.program, scope.dice
    type_, stride, name = (
        dice.choice(NUMBERS),
        dice.choice([1, 1, 2, 3]),
        program.name("at"),
    )
    count = trips * stride
    base, element_type = _elements(scope, type_, count)
    declared = f"{element_type} *{name}"
    if dice.chance(0.2):
        program.before_nest.append(f"{declared} = {base};")
        program.after_nest.append(f'fuzz::observe("{name}", {name} - {base});')
        declared = name
    end = f"{base} + {program.given('n', count, I64)}"
    if dice.chance(0.65):
        first, test, step = (
            base,
            _test(dice, name, dice.choice(["<", "!="]), end),
            stride,
        )
        element, offset = f"(*{name})", f"({name} - {base})"
    else:
        first, test, step = (
            end,
            _test(dice, name, dice.choice([">", "!="]), base),
            -stride,
        )
        element, offset = f"{name}[-1]", f"({name} - {base} - 1)"
    header = f"for ({declared} = {first}; {test}; {_advance(program, name, step, I32)})"
    return _walk(
        header,
        Slot(Value(offset, I64, 0, max(count - 1, 0)), count),
        unknown(element, type_),
        element_type,
    )


def _range(scope: Scope, trips: int) -> Loop:
    program, dice = scope.program, scope.dice
    name, size, last = (
        program.name("item"),
        program.given("n", trips, I64),
        max(trips - 1, 0),
    )
    if dice.chance(0.3):
        order = program.bind(
            "order", "const i32 *", program.hold(f"fuzz::permutation<i32>({trips})")
        )
        item = Value(name, I32, 0, last)
        return Loop(
            f"for (i32 {name} : fuzz::Span<const i32>{{{order}, {size}}})",
            Slot(item, trips),
            [item],
        )
    type_ = dice.choice(NUMBERS)
    base, element_type = _elements(scope, type_, trips)
    span = f"fuzz::Span<{element_type}>{{{base}, {size}}}"
    if dice.chance(0.5):
        named, span = span, program.name("span")
        program.before_nest.append(f"auto {span} = {named};")
    # The position gets a name, because a lambda that copies the item would see another
    # address.
    position = Value(program.name("position"), I64, 0, last)
    walk = _walk(
        f"for (auto &{name} : {span})",
        Slot(position, trips),
        unknown(name, type_),
        element_type,
    )
    return replace(walk, opening=[f"const i64 {position} = &{name} - {base};"])
