"""Nests whose inner loops are independent or only add, on numbers that stay exact."""

from __future__ import annotations

from dataclasses import replace

from model import Lines

from .draft import Draft
from .parts import Range, add_calls, alias


def product(draft: Draft) -> Lines:
    dice = draft.dice
    add_calls(draft)
    c = draft.matrix("c", "n", "m")
    out = c("i", "j")
    if dice.chance(0.3):
        left = draft.matrix("a", "k", "n")("q", "i")
    else:
        left = draft.matrix("a", "n", "k")("i", "q")
    if dice.chance(0.3):
        right = draft.matrix("b", "m", "k")("j", "q")
    else:
        right = draft.matrix("b", "k", "m")("q", "j")
    term = draft.multiply(left, right)
    check = [dice.choice(["assert(q < k);", f"assert({left} != 99);"])]
    check *= dice.chance(0.2)
    order = dice.choice(["local", "array", "memory", "by rows", "by rows", "outer"])
    cuts = ["", "", "i"] + ["j"] * (order in ("local", "array", "memory"))
    rows = Range(draft, "i", "n")
    columns = Range(draft, "j", "m", dice.choice(["", "", "i"]))
    steps = Range(draft, "q", "k", "" if order == "outer" else dice.choice(cuts))
    first = dice.choice([[], [f"{out} = 0;"], [f"{out} = 0;"], [f"{out} *= 2;"]])
    last = dice.choice([[], [], [f"{out} += 1;"]])
    update = [*check, draft.add(out, term)]
    if order == "outer":
        is_summed_over = dice.chance(0.5)
        nest = rows.loop(columns.loop(update), not is_summed_over)
        return steps.loop(nest, True) if is_summed_over else _few(draft, nest)
    if order == "by rows":
        body = columns.loop(first) if first else []
        body += steps.loop(columns.loop(update, dice.chance(0.2)))
        return rows.loop(body + (columns.loop(last) if last else []), True)
    if order == "memory":
        body = [*first, *steps.loop(update), *last]
    elif order == "local":
        body = ["T sum = 0;", *steps.loop([*check, draft.add("sum", term)])]
        body.append(f"{out} {dice.choice(['=', '+='])} sum;")
    else:
        both = [f"sums[0] += {term};", f"sums[1] += {left};"]
        body = ["T sums[2] = {0, 1};", *steps.loop(check + both)]
        body.append(f"{out} = sums[{dice.choice(['0', 'j % 2'])}] + sums[1];")
    return rows.loop(columns.loop(body, dice.chance(0.4)), True)


def _few(draft: Draft, nest: Lines) -> Lines:
    """Each step is a launch."""
    draft.calls = [replace(call, k=min(call.k, 3)) for call in draft.calls]
    return draft.loop("q", "k", nest)


def totals(draft: Draft) -> Lines:
    """The sums of rows or of columns, with the attribute on either loop."""
    dice = draft.dice
    add_calls(draft, uses_k=False)
    a = draft.matrix("a", "n", "m")
    if a.layout not in ("constant", "array", "rows"):
        long = dice.choice([1023, 2500, 4099])
        draft.calls += [
            replace(draft.calls[0], n=3, m=long),
            replace(draft.calls[0], n=long, m=3),
        ]
    draft.vector("x", "n + m")
    draft.vector("y", "n + m")
    (kept, size), (summed, length) = dice.sample([("i", "n"), ("j", "m")], 2)
    term = dice.choice([a("i", "j"), draft.multiply(a("i", "j"), f"x[{summed}]")])
    out, is_cut = f"y[{kept}]", dice.chance(0.3)
    if dice.chance(0.4):
        inner = Range(draft, kept, size, summed * is_cut)
        body = inner.loop([draft.add(out, term)], dice.chance(0.2))
        if dice.chance(0.4):
            gather = Range(draft, kept, size).loop([draft.add("dot", a("i", "j"))])
            update = inner.loop([draft.add(out, f"{a('i', 'j')} * dot")])
            body = ["T dot = 0;", *gather, "dot = T(dot > 0);", *update]
        return Range(draft, summed, length).loop(body, True)
    inner = Range(draft, summed, length, kept * is_cut)
    if dice.chance(0.5):
        body = [f"{out} = 0;"] * dice.chance(0.6) + inner.loop([draft.add(out, term)])
    else:
        body = ["T sum = 3;", *inner.loop([draft.add("sum", term)]), f"{out} = sum;"]
    return Range(draft, kept, size).loop(body, True)


def stencil(draft: Draft) -> Lines:
    """In place, its rows are independent only if it stays within each."""
    dice = draft.dice
    add_calls(draft, uses_k=False)
    a = draft.matrix("a", "n + 2", "m + 2")
    c = draft.matrix("c", "n + 2", "m + 2", a.layout)
    is_by_rows, is_flat = dice.chance(0.7), dice.chance(0.4)
    taps = [(1 if is_flat else dice.randint(0, 2), x) for x in (0, 1, 1, 2)]
    value = " + ".join(
        f"{weight} * {a(f'i + {y}', f'j + {x}')}"
        for weight, (y, x) in enumerate(taps, 1)
    )
    is_inner_annotated = dice.chance(0.2)
    if draft.type == "u32" and a.layout != "rows":
        alias(draft, a, c, not (is_flat and is_by_rows) or is_inner_annotated)
    outer, inner = [("i", "n"), ("j", "m")][:: 1 if is_by_rows else -1]
    cut = Range(draft, *inner, outer[0] * dice.chance(0.3))
    body = cut.loop([f"{c('i + 1', 'j + 1')} = {value};"], is_inner_annotated)
    return Range(draft, *outer).loop(body, True)
