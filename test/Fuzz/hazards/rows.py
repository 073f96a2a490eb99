"""What happens around an inner loop, and in the loops within one iteration."""

from __future__ import annotations

from model import braced

from .draft import Draft, When
from .nests import Level, Nest
from .updates import any_operator, commuting


def between(draft: Draft, nest: Nest, _level: Level) -> None:
    """An element of the row is used between the loops, and the inner one changes it."""
    dice, frame = draft.dice, draft.frame
    to, source = draft.pair("u32", "cells")
    source = to if dice.chance(0.3) else source
    columns = ["0", "m - 1", "m / 2", "r % m", f"{draft.value(nest.head)} % m"]
    value = f"{source}[id] * 3"
    for way in dice.sample(["before", "before", "after", "stored"], dice.randint(1, 2)):
        spot = frame.cell(dice.choice(columns))
        if way == "before":
            first = draft.let(nest.head, "base", "u32", f"{source}[{spot}]")
            value += f" - {first}"
            draft.may_fall_back(When.ALIASED)
        elif way == "after":
            end = draft.let(nest.tail, "end", "u32", f"{source}[{spot}]")
            draft.aliased_reads.append(end)
            nest.tail.produce(end)
        else:
            nest.head.lines.append(f"{to}[{spot}] += {draft.value(nest.head)};")
    nest.cell.lines.append(f"{to}[id] = {value};")


def passes(draft: Draft, nest: Nest, _level: Level) -> None:
    """The inner loop folds a row, and what follows uses the result."""
    dice, type_ = draft.dice, draft.dice.choice(["u32", "u32", "i32", "f32", "u8"])
    total, (to, source) = draft.name("total"), draft.pair(type_, "n")
    initial = dice.choice(["0", f"{to}[row]", f"{source}[row]"])
    if initial != "0":
        draft.may_fall_back(When.ALIASED)
    nest.head.lines.append(f"{type_} {total} = {initial};")
    operator = any_operator(draft, type_)
    nest.cell.lines.append(commuting(draft, nest.cell, total, type_, operator))
    nest.tail.lines.append(f"{to}[row] = {total};")
    nest.tail.values.append(f"u32(i64({total}))")
    if dice.chance(0.5):
        middle, again = draft.pair("u32", "cells")
        nest.cell.lines.append(f"{middle}[id] += {draft.value(nest.cell)};")
        read = f"{again}[{draft.frame.cell(dice.choice(['c', 'm - 1 - c', '0']))}]"
        out = draft.output("out", "u32", "cells")
        body = [f"{out}[id] = {read} + {nest.tail.values[-1]};"]
        nest.tail.lines += draft.frame.inner_loop(body)


def mirror(draft: Draft, nest: Nest, _level: Level) -> None:
    """An iteration of a triangle also owns the element across the diagonal."""
    to, source = draft.pair("u32", "cells")
    across = draft.frame.cell("r", row="c")
    source = to if draft.dice.chance(0.4) else source
    at = draft.dice.choice(["id", across])
    value = f"{source}[{at}] + {draft.value(nest.cell)}"
    both = draft.let(nest.cell, "both", "u32", value)
    nest.cell.lines += [f"{to}[id] = {both};", f"{to}[{across}] = {both} ^ 1;"]


def walk(draft: Draft, _nest: Nest, level: Level) -> None:
    """A loop whose step is known only at run time, and which leaves at either end."""
    dice, size = draft.dice, draft.dice.choice([7, 33, 90])
    draft.work += size
    width = draft.bind("width", "u32", str(size))
    heights = draft.input("heights", "u32", str(size))
    # Starts in one part leave the rest to be reached only by walking.
    low, high = dice.choice([(0, size - 1), (size // 2, size - 1), (1, size // 2)])
    maker = f"fuzz::arrayBetween<i32>({level.count}, {low}, {high})"
    start = f"{draft.input('starts', 'i32', level.count, maker)}[{level.id}]"
    way = dice.choice(["data", "data", "argument", "counter"])
    if way == "data":
        steps = draft.input("steps", "i32", level.count, f"fuzz::steps({level.count})")
        stride = f"{steps}[{level.id}]"
    elif way == "argument":
        stride = draft.bind("stride", "i32", "*fuzz::steps(1)")
    else:
        stride = f"{level.id} % 3 ? -1 : 2"
    step = draft.let(level, "step", "i32", stride)
    heads = [
        f"i32 k = {start}; u32(k) < {width}; k += {step}",
        f"i32 k = {start}; u32(k) < {width}; k -= {step}",
        f"i64 k = {start}; u64(k) < {width}; k += {step}",
        f"u32 k = {start}; k < {width}; k += {step}",
        f"u64 k = {start}; k < {width}; k += {step}",
        f"u8 k = {start}; k < {width}; k += {step}",
        f"u32 k = {start}; k < {width}; --k",
        f"i32 k = {start}; k >= 0 && k < i32({width}); k += {step}",
        f"i32 k = {start}; u32(k - 1) < {width} - 2; k += {step}",
        f"i32 k = {start}; k != ({step} < 0 ? -1 : i32({width}));"
        f" k += {step} < 0 ? -1 : 1",
        f"i32 k = {start}; k >= 0; k -= {step} * {step}",
        f"u32 k = {start}; k < {width}; k = 2 * k + 1",
        f"u32 k = {start} + 1; k > 0 && k < {width}; k &= k - 1",
    ]
    seen = draft.name("seen")
    body = [
        dice.choice(
            [f"{seen} += {heights}[k];", f"{seen} = {seen} * 3 + {heights}[k];"]
        )
    ]
    body += [f"if ({heights}[k] % 16 == 0) break;"] * dice.chance(0.2)
    level.lines += [f"u32 {seen} = 0;", *braced(f"for ({dice.choice(heads)})", body)]
    level.produce(seen)


def sweep(draft: Draft, _nest: Nest, level: Level) -> None:
    """A dot product or a window, whose sum may start from the element that it sets."""
    dice, type_ = draft.dice, draft.dice.choice(["u32", "f32", "f32", "f64"])
    is_window = level.id == "id" and not draft.frame.is_flat and dice.chance(0.6)
    size = dice.choice([2, 3, 5] if is_window else [9, 70, 300])
    draft.work += size * size if is_window else size
    length, total = draft.bind("length", "I", str(size)), draft.name("sum")
    count = f"(n + {size}) * (m + {size})" if is_window else f"{level.count} * {size}"
    maker = "fuzz::arrayBetween<{}>({}, 0, 4)"
    matrix = draft.input("matrix", type_, count, maker.format(type_, count))
    loop = f"for (I k = 0; k < {length}; ++k) "
    if is_window:
        loop += f"for (I l = 0; l < {length}; ++l) "
        term = f"{matrix}[(row + k) * (m + {length}) + c + l]"
    else:
        vector = draft.input("vector", type_, str(size), maker.format(type_, size))
        term = f"{matrix}[{level.id} * {length} + k] * {vector}[k]"
    place = f"{draft.output('sums', type_, level.count)}[{level.id}]"
    level.lines += [
        f"{type_} {total} = {dice.choice(['0', place])};",
        f"{loop}{total} += {term};",
        f"{place} = {total};",
    ]
    level.values.append(f"u32(i64({total}))")


def rounded_index(draft: Draft, _nest: Nest, level: Level) -> None:
    """An index from a maths function, at knots where libraries may round either way.
    The table's elements are equal, so only a read outside it shows."""
    dice, top = draft.dice, draft.dice.randint(3, 30)
    type_, suffix = dice.choice([("f32", "f"), ("f64", "")])
    maker = f"fuzz::arrayBetween<i32>({level.count}, {top - 2}, {top})"
    side = f"{draft.input('sides', 'i32', level.count, maker)}[{level.id}]"
    x = draft.let(level, "side", type_, side)
    index = dice.choice(
        [
            f"__builtin_cbrt{suffix}({x} * {x} * {x})",
            f"__builtin_exp{suffix}(__builtin_log{suffix}({x}))",
            f"__builtin_log10{suffix}(__builtin_pow{suffix}(10, {x}))",
            f"__builtin_hypot{suffix}({x} * {type_}(0.6), {x} * {type_}(0.8))",
        ]
    )
    table = draft.input("curve", "u32", "32", "fuzz::arrayBetween<u32>(32, 77, 77)")
    level.produce(draft.let(level, "knot", "u32", f"{table}[i32({index})]"))
