"""Memory that an iteration has to itself: private arrays, and arguments that alias."""

from __future__ import annotations

from model import Lines, braced

from .draft import Draft, When
from .nests import Level, Nest


def _fill(draft: Draft, level: Level, name: str, type_: str, length: str) -> Lines:
    dice, seed = draft.dice, draft.let(level, "seed", "u32", draft.value(level))
    each = f"for (i32 k = 0; k < {length}; ++k)"
    lines = [f"{each} {name}[k] = {type_}(({seed} >> k % 9) % 97 + k);"]
    way = dice.choice(["plain", "plain", "counts", "prefix", "sorted", "poked"])
    if way == "counts":
        step = f"++{name}[({seed} >> k) % {length}];"
        return [f"{each} {name}[k] = 0;", f"for (i32 k = 0; k < 6; ++k) {step}"]
    if way == "prefix":
        lines.append(f"{each} if (k) {name}[k] += {name}[k - 1];")
    elif way == "poked":
        lines.append(f"{name}[{seed} % {length}] = 5;")
    elif way == "sorted":
        swap = f"const {type_} up = {name}[k - 1]; {name}[k - 1] = {name}[k];"
        lines.append(
            f"{each} if (k && {name}[k] < {name}[k - 1]) {{ {swap} {name}[k] = up; }}"
        )
    return lines


def private(draft: Draft, nest: Nest, level: Level) -> None:
    """An array that each iteration fills and then reads, by name or by pointer."""
    dice, name = draft.dice, draft.name("scratch")
    type_ = dice.choice(["u32", "u32", "i32", "u8", "f32", "f64", "u64"])
    size = dice.choice([2, 3, 4, 4, 8, 41, 70])
    draft.work += 2 * size
    home = dice.weighted([(4, "inside"), (3, "outside"), (2, "global")])
    length = str(size)
    if home == "inside":
        level.lines.append(f"{type_} {name}[{size}];")
        if dice.chance(0.6):
            source = dice.choice([level.counters[0], draft.value(level)])
            length = draft.let(level, "length", "i32", f"1 + {source} % {size}")
    else:
        draft.has_last_value = True
        if home == "global":
            draft.declarations.append(f"inline {type_} {name}[{size}];")
            draft.before_call.append(f"for (auto &each : {name}) each = 0;")
        else:
            draft.before_loops.append(f"{type_} {name}[{size}] = {{}};")
        if dice.chance(0.7):
            draft.after_loops.append(
                f'for (auto each : {name}) fuzz::noteReal("{name}", each);'
            )
    other = _second_name(draft, level, name, type_, size, home)
    fill = _fill(draft, level, name, type_, length)
    if home != "inside" and dice.chance(0.12):
        # The other iterations read what an earlier one left.
        draft.collides(When.ALWAYS)
        fill = braced(f"if ({draft.test(level)})", fill)
    # Which iteration wrote each element last is tracked for up to 64 of them.
    if home != "inside" and size > 64 and len(fill) > 1:
        draft.may_fall_back(When.ALWAYS)
    level.lines += fill

    reader = nest.cell if level is nest.head and dice.chance(0.7) else level
    total, at = draft.name("mixed"), f"{draft.value(reader)} % {length}"
    reader.lines.append(f"u32 {total} = u32({name}[{at}]);")
    if other != name or dice.chance(0.5):
        step = f"{total} += (k + u32({reader.id}) % 3) * u32({other}[k]);"
        reader.lines.append(f"for (i32 k = 0; k < {length}; ++k) {step}")
    reader.produce(total)


def _second_name(
    draft: Draft, level: Level, name: str, type_: str, size: int, home: str
) -> str:
    """A pointer that leads either to the array or to a table."""
    if draft.dice.chance(0.5):
        return name
    maker = f"fuzz::arrayBetween<{type_}>({size}, 0, 99)"
    if home == "global":
        draft.collides(When.ALIASED, may_be_refused=False)
        return draft.bind(
            "terms", f"const {type_} *", draft.either(name, draft.hold(maker))
        )
    table, pointer = draft.input("terms", type_, str(size), maker), draft.name("view")
    if home == "outside":
        draft.collides(When.ALIASED, may_be_refused=False)
        test = draft.bind("isOwn", "bool", draft.either("true", "false"))
        lines = draft.before_loops
    else:
        test, lines = draft.test(level), level.lines
    lines.append(f"const {type_} *{pointer} = {test} ? {name} : {table};")
    return pointer


def aliased(draft: Draft, nest: Nest, level: Level) -> None:
    """Reads and writes, in any order, through two arguments that may overlap."""
    dice, index = draft.dice, draft.own_index(level)
    view = dice.choice(["same", "same", "signed", "bytes", "halves", "union"])
    overlap = dice.weighted([(5, "identical"), (1, "shifted"), (1, "interleaved")])
    is_computed = level.id not in index or draft.frame.row != "r"
    # A collision through an index array is a matter of data, not of arguments.
    if overlap == "shifted" and is_computed:
        overlap = "identical"
    if overlap == "shifted":
        draft.collides(When.ALIASED, may_be_refused=False)
    if is_computed or level is not nest.cell or draft.frame.shape == "ragged":
        draft.may_fall_back(When.ALIASED)
    index = f"2 * {index}" if overlap == "interleaved" else index
    count = f"{2 if overlap == 'interleaved' else 1} * {level.count} + 1"
    one, other = draft.storage("u32", count), draft.storage("u32", count)
    starts = [0, 0] if overlap == "identical" else dice.sample([0, 1], 2)
    pointers = [f"({one} + {starts[0]})", draft.either(f"{one} + {starts[1]}", other)]

    views = [("u32", f"[{index}]", "u32")] * 2
    if view == "signed":
        views[1] = ("i32", f"[{index}]", "i32")
    elif view == "bytes":
        views[1] = ("u8", f"[4 * {index} + {dice.randrange(4)}]", "u8")
    elif view != "same":
        word = draft.name("Word", may_be_loaded=False)
        members = ["u32 bits;", "f32 real;", "struct { u16 low, high; } half;"]
        draft.declarations += braced(f"union {word}", members, ";")
        member = (".half.high", "u16") if view == "halves" else (".real", "f32")
        views = [
            (word, f"[{index}].bits", "u32"),
            (word, f"[{index}]{member[0]}", member[1]),
        ]
    places = [
        (draft.bind("side", f"{type_} *", f"({type_} *){pointer}") + path, element)
        for pointer, (type_, path, element) in zip(pointers, views, strict=True)
    ]
    steps = [(dice.randrange(2), dice.choice(["read", "write", "add"])) for _ in "ab"]
    writer = dice.randrange(2)
    steps += [(writer, "write"), (1 - writer, dice.choice(["read", "read", "add"]))]
    for side, action in dice.sample(steps, len(steps)):
        _touch(draft, level, *places[side], action)


def _touch(draft: Draft, level: Level, place: str, type_: str, action: str) -> None:
    # Any bits may be a NaN, so a float is only ever written.
    if action == "read" and type_ != "f32":
        draft.aliased_reads.append(draft.let(level, "seen", "u32", f"u32({place})"))
        level.produce(draft.aliased_reads[-1])
        return
    value = f"{draft.value(level)} % 1000"
    if action == "add" and type_ != "f32":
        value = f"u32({place}) + {value}"
    guard = f"if ({draft.test(level)}) " if draft.dice.chance(0.15) else ""
    level.lines.append(f"{guard}{place} = {type_}({value});")
