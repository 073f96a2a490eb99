"""Arrays, and the ways in which an iteration reads them and writes its own part of
them.

An array is no longer than its indices need, so that a read beyond them meets a guard
page.
"""

from __future__ import annotations

from expressions import condition, digest, expression, whole
from model import Lines, Program, Record, Scope, braced
from records import declare_record, members_of
from values import (
    BOOL,
    I32,
    I64,
    INTEGERS,
    SCALARS,
    Scalar,
    Value,
    arithmetic,
    assignable,
    below,
    convert,
    integer,
    literal,
    unknown,
)

MOST_ROWS = 300


def read_only_array(program: Program, type_: Scalar | Record, count: int) -> str:
    return _read_only(program, type_, f"fuzz::array<{type_}>({count})", count)


def writable_array(
    program: Program, type_: Scalar | Record, count: int, maker: str = ""
) -> str:
    data = program.hold(maker or f"fuzz::array<{type_}>({count})")
    name = program.bind("out", f"{type_} *", data)
    program.after_call.append(f'fuzz::observeAll("{name}", {data}, {count});')
    return name


def index_array(program: Program, count: int, low: int, high: int) -> str:
    type_ = program.dice.choice(
        [type_ for type_ in [I32, *INTEGERS] if type_.holds(low, high)]
    )
    return _read_only(
        program, type_, f"fuzz::arrayBetween<{type_}>({count}, {low}, {high})", count
    )


def add_input(scope: Scope) -> None:
    """Lets the scope read one more array, which nothing writes."""
    form = scope.dice.weighted(
        [
            (5, _direct),
            (3, _guarded),
            (2, _clamped),
            (2, _modulo),
            (3, _indirect),
            (1, _optional),
            (2, _row),
            (2, _fields),
            (2, _lookup),
        ]
    )
    scope.values += form(scope, scope.dice.choice(SCALARS))


def store(scope: Scope) -> Lines:
    """Writes to elements that belong to this iteration alone."""
    form = scope.dice.weighted(
        [
            (6, _store_direct),
            (2, _store_strided),
            (2, _store_permuted),
            (3, _store_aliased),
            (2, _store_row),
            (2, _store_fields),
            (1, _store_global),
        ]
    )
    return form(scope, scope.dice.choice(SCALARS))


def _read_only(program: Program, type_: Scalar | Record, maker: str, count: int) -> str:
    return program.bind(
        "in", f"const {type_} *", program.hold(f"fuzz::freeze({maker}, {count})")
    )


def _direct(scope: Scope, type_: Scalar) -> list[Value]:
    program, slot = scope.program, scope.dice.choice([scope.slot, *scope.axes])
    shape = scope.dice.choice(["plain", "plain", "reversed", "interior", "span"])
    data = program.hold(
        f"fuzz::freeze(fuzz::array<{type_}>({slot.extent}), {slot.extent})"
    )
    if shape == "span":
        name = program.bind(
            "in", f"fuzz::Span<const {type_}>", f"{{{data}, {slot.extent}}}"
        )
        return [unknown(f"{name}[{slot.index}]", type_)]
    if shape == "interior":
        name = program.bind("in", f"const {type_} *", f"{data} + {slot.extent // 2}")
        return [
            unknown(f"{name}[{convert(slot.index, I64)} - {slot.extent // 2}]", type_)
        ]
    name = program.bind("in", f"const {type_} *", data)
    if shape == "reversed":
        return [
            unknown(
                f"{name}[{program.given('n', slot.extent, I32)} - 1 - {slot.index}]",
                type_,
            )
        ]
    return [unknown(f"{name}[{slot.index}]", type_)]


def _guarded(scope: Scope, type_: Scalar) -> list[Value]:
    program, index, reach = scope.program, scope.slot.index, scope.dice.randint(1, 3)
    count = scope.dice.choice([scope.slot.extent, scope.slot.extent // 2])
    name, size = read_only_array(program, type_, count), program.given("n", count, I32)
    is_inside = f"{index} >= {reach} && {index} < {size}"
    return [
        unknown(f"({is_inside} ? {name}[{index} - {reach}] : {type_}(1))", type_),
        unknown(
            f"({index} + {reach} < {size} ? {name}[{index} + {reach}] : {type_}(0))",
            type_,
        ),
    ]


def _clamped(scope: Scope, type_: Scalar) -> list[Value]:
    count = max(scope.dice.choice([scope.slot.extent, scope.slot.extent // 3]), 1)
    name, size = (
        read_only_array(scope.program, type_, count),
        scope.program.given("n", count, I32),
    )
    index = f"{convert(scope.slot.index, I32)} + {scope.dice.randint(-3, 3)}"
    if scope.dice.chance(0.3):
        index = whole(scope, 0).text
    return [
        unknown(
            f"{name}[fuzz::min<i32>(fuzz::max<i32>({index}, 0), {size} - 1)]", type_
        )
    ]


def _modulo(scope: Scope, type_: Scalar) -> list[Value]:
    count = max(scope.dice.choice([scope.slot.extent, 7, 64]), 1)
    name, size = (
        read_only_array(scope.program, type_, count),
        scope.program.given("n", count, I32),
    )
    return [
        unknown(
            f"{name}[({scope.slot.index} + {scope.dice.randint(0, 9)}) % {size}]", type_
        )
    ]


def _indirect(scope: Scope, type_: Scalar) -> list[Value]:
    count, has_holes = scope.dice.choice([1, 10, 100, 3000]), scope.dice.chance(0.3)
    indices = index_array(
        scope.program, scope.slot.extent, -1 if has_holes else 0, count - 1
    )
    name, index = (
        read_only_array(scope.program, type_, count),
        f"{indices}[{scope.slot.index}]",
    )
    return [
        unknown(
            f"({index} < 0 ? {type_}(0) : {name}[{index}])"
            if has_holes
            else f"{name}[{index}]",
            type_,
        )
    ]


def _optional(scope: Scope, type_: Scalar) -> list[Value]:
    program, is_present = scope.program, scope.dice.chance(0.4)
    if is_present:
        name = read_only_array(program, type_, scope.slot.extent)
    else:
        name = program.bind(
            "in", f"const {type_} *", f"fuzz::opaque<{type_} *>(nullptr)"
        )
    test = (
        name
        if scope.dice.chance(0.5)
        else program.hidden("has", int(is_present), BOOL).text
    )
    return [unknown(f"({test} ? {name}[{scope.slot.index}] : {type_}(1))", type_)]


def _grid(scope: Scope) -> tuple[str, int, int]:
    """The slot as two subscripts, and the rows and columns that they span."""
    if len(scope.axes) == 2 and scope.axes[0].extent <= MOST_ROWS:
        row, column = scope.axes
        return f"[{row.index}][{column.index}]", row.extent, column.extent
    index, extent = scope.slot.index, scope.slot.extent
    if extent <= MOST_ROWS:
        return f"[{index}][1]", extent, 2
    columns = extent // 5 + 1
    return f"[{index} / {columns}][{index} % {columns}]", 5, columns


def _row(scope: Scope, type_: Scalar) -> list[Value]:
    subscripts, rows, columns = _grid(scope)
    growth = 0
    if rows and scope.axes[0].extent <= MOST_ROWS and scope.dice.chance(0.3):
        row = scope.axes[0]
        subscripts, rows, columns, growth = (
            f"[{row.index}][{row.index}]",
            row.extent,
            1,
            1,
        )
    table = scope.program.hold(f"fuzz::table<{type_}>({rows}, {columns}, {growth})")
    return [
        unknown(
            scope.program.bind("rows", f"const {type_} *const *", table) + subscripts,
            type_,
        )
    ]


def _fields(scope: Scope, _type: Scalar) -> list[Value]:
    record = declare_record(scope.program)
    name = read_only_array(scope.program, record, scope.slot.extent)
    return scope.dice.sample(members_of(record, f"{name}[{scope.slot.index}]"), 2)


def _lookup(scope: Scope, type_: Scalar) -> list[Value]:
    program, count = scope.program, scope.dice.randint(2, 12)
    if scope.dice.chance(0.5):
        name = read_only_array(program, type_, count)
    else:
        name = program.name("table")
        entries = ", ".join(
            literal(scope.dice.number(type_), type_).text for _ in range(count)
        )
        home = scope.dice.choice([program.declarations, program.before_nest])
        home.append(f"const {type_} {name}[] = {{{entries}}};")
    scope.readers.append(
        lambda at: unknown(f"{name}[{below(whole(at, 0), count)}]", type_)
    )
    return [scope.readers[-1](scope)]


def _assign(scope: Scope, target: str, type_: Scalar) -> Lines:
    """The new value often depends on the old one, so that an update applied twice
    shows."""
    value = digest(scope)
    if scope.dice.chance(0.3):
        value = arithmetic(value, "+", integer(unknown(target, type_)))
    return [f"{target} = {assignable(value, type_)};"]


def _store_direct(scope: Scope, type_: Scalar) -> Lines:
    slot = scope.slot
    name = writable_array(scope.program, type_, slot.extent)
    index = (
        f"{slot.extent} - 1 - {slot.index}"
        if scope.dice.chance(0.2)
        else slot.index.text
    )
    return _assign(scope, f"{name}[{index}]", type_)


def _store_strided(scope: Scope, type_: Scalar) -> Lines:
    stride = scope.dice.randint(2, 4)
    offsets = scope.dice.sample(range(stride), scope.dice.randint(1, 2))
    count = max((scope.slot.extent - 1) * stride + max(offsets) + 1, 0)
    name, factor = (
        writable_array(scope.program, type_, count),
        scope.program.given("stride", stride, I32),
    )
    return [
        line
        for at in offsets
        for line in _assign(
            scope, f"{name}[{scope.slot.index} * {factor} + {at}]", type_
        )
    ]


def _store_permuted(scope: Scope, type_: Scalar) -> Lines:
    program, count = scope.program, scope.slot.extent
    order = _read_only(program, I32, f"fuzz::permutation<i32>({count})", count)
    return _assign(
        scope,
        f"{writable_array(program, type_, count)}[{order}[{scope.slot.index}]]",
        type_,
    )


def _store_aliased(scope: Scope, type_: Scalar) -> Lines:
    """Two arguments in one array: the same elements, its two halves, or its even and
    odd elements."""
    program, index, extent = scope.program, scope.slot.index.text, scope.slot.extent
    source_at, target_at, stride = scope.dice.choice(
        [(0, 0, 1), (0, 0, 1), (0, extent, 1), (extent, 0, 1), (0, 1, 2)]
    )
    count = max(source_at, target_at) + extent * stride
    data = program.hold(f"fuzz::array<{type_}>({count})")
    source = program.bind(
        "from", f"const {type_} *", f"fuzz::opaque({data} + {source_at})"
    )
    target = program.bind("to", f"{type_} *", f"fuzz::opaque({data} + {target_at})")
    program.after_call.append(f'fuzz::observeAll("{target}", {data}, {count});')
    index = index if stride == 1 else f"{stride} * {index}"
    read = unknown(f"{source}[{index}]", type_)
    scope.values.append(read)
    value = arithmetic(digest(scope), "+", integer(read))
    return [f"{target}[{index}] = {assignable(value, type_)};"]


def _store_row(scope: Scope, type_: Scalar) -> Lines:
    program, (subscripts, rows, columns) = scope.program, _grid(scope)
    table = program.hold(f"fuzz::table<{type_}>({rows}, {columns}, 0)")
    name = program.bind("rows", f"{type_} **", table)
    program.after_call.append(
        f'fuzz::observeTable("{name}", {table}, {rows}, {columns});'
    )
    return _assign(scope, name + subscripts, type_)


def _store_fields(scope: Scope, _type: Scalar) -> Lines:
    program, record = scope.program, declare_record(scope.program)
    element = (
        f"{writable_array(program, record, scope.slot.extent)}[{scope.slot.index}]"
    )
    through_copy = scope.dice.chance(0.4)
    target = program.name("copy") if through_copy else element
    first, second = scope.dice.sample(members_of(record, target), 2)
    lines = _assign(scope, first.text, first.type)
    lines += braced(
        f"if ({condition(scope)})",
        [f"{second} = {assignable(expression(scope), second.type)};"],
    )
    return (
        [f"{record} {target} = {element};", *lines, f"{element} = {target};"]
        if through_copy
        else lines
    )


def _store_global(scope: Scope, type_: Scalar) -> Lines:
    program, count = scope.program, max(scope.slot.extent, 1)
    name = program.name("global")
    program.declarations.append(
        f"{scope.dice.choice(['', 'static '])}{type_} {name}[{count}];"
    )
    program.before_call.append(f"fuzz::fill({name}, {count});")
    program.after_call.append(f'fuzz::observeAll("{name}", {name}, {count});')
    return _assign(scope, f"{name}[{scope.slot.index}]", type_)
