"""Nests whose inner loops may have to keep their order. The annotated one never has."""

from __future__ import annotations

from dataclasses import replace

from model import Lines, braced

from .draft import Draft
from .parts import Range, add_aliased_calls, add_calls, alias

BLOCKS = ["tight", "padded"]


def sheets(draft: Draft) -> Lines:
    """Random statements on two sheets, at distances that are constant or not."""
    dice = draft.dice
    add_calls(draft)
    draft.calls = [
        replace(call, n=min(call.n, 5), d=min(call.d, 33)) for call in draft.calls
    ]
    height, width = "(k + d + 2)", "m + d + 2"
    a, b, c = (draft.matrix(name, f"n * {height}", width) for name in "abc")
    shifts = ["1"] * dice.choice([3, 8, 20]) + ["0", "2", "d"]

    def place(counters: str, is_written: bool) -> str:
        y, x = (
            f"{name} + {dice.choice(shifts)}"
            if name in counters and dice.chance(0.93)
            else dice.choice(shifts)
            for name in "yx"
        )
        sheet = dice.choice([b, c] if is_written else [a, a, b, c])
        return sheet(f"i * {height} + {y}", x)

    def statement(counters: str) -> str:
        target, value = place(counters, True), place(counters, False)
        return dice.choice(
            [
                f"{target} = {value} + {counters[-1]};",
                f"{target} = {value} * 3 + {place(counters, False)};",
                f"{target} = {target} * 3 + {value};",
                f"{target} += {value};",
                f"if ({value} & 1) {target} = {counters[0]};",
            ]
        )

    def block(counters: str) -> Lines:
        lines: Lines = []
        for _ in range(dice.choice([1, 1, 2])):
            free = [name for name in "yx" if name not in counters]
            if not free or (counters and lines and dice.chance(0.4)):
                lines.append(statement(counters))
                continue
            name = dice.choice(free)
            cut = counters * dice.chance(0.2)
            inner = Range(draft, name, "k" if name == "y" else "m", cut)
            lines += inner.loop(block(counters + name))
        return lines

    return Range(draft, "i", "n").loop(block(""), True)


def phases(draft: Draft) -> Lines:
    """Passes over a row, which hand on values, a local array and the row itself."""
    dice = draft.dice
    add_calls(draft, uses_k=False)
    a = draft.matrix("a", "n", "m + 1")
    c = draft.matrix("c", "n", "m + 1", a.layout)
    draft.vector("y", "n")
    is_aliased = a.layout != "rows" and dice.chance(0.4)
    is_steered = False
    body = [f"T s = {a('i', '0')}, t[8] = {{}};"]
    for _ in range(dice.randint(2, 4)):
        source = dice.choice([a, c])
        value = source("i", dice.choice(["j", "j", "j", "j + 1", "m - 1 - j"]))
        out = c("i", "j")
        line = dice.choice(
            [
                f"s += {value};",
                f"s = fuzz::max(s, {value});",
                f"s = s * 3 + {value};",
                f"s = {value};",
                f"{out} = s += {value};",
                f"{out} = {value} + s;",
                f"{out} = {value} * s;",
                f"{out} += t[{value} % 8];",
                f"{out} = {value} + t[j % 8];",
                f"t[j % 8] += {value};",
            ]
        )
        is_steered |= f"t[{value}" in line
        body += Range(draft, "j", "m", "i" * dice.chance(0.15)).loop([line])
        body += dice.choice(
            [
                [],
                [],
                ["s = s / 3 + i;"],
                [f"s += {c('i', 'm / 2')};"],
                [f"{c('i', '0')} ^= s;"],
                draft.loop("e", "8", ["t[e] = t[e] * 5 + s + e;"]),
            ]
        )
    if is_aliased:
        alias(draft, a, c, may_fall_back=is_steered)
    return Range(draft, "i", "n").loop([*body, "y[i] = s + t[3];"], True)


def scratch(draft: Draft) -> Lines:
    """Each point's row changes its basis in place, by way of a scratch row."""
    dice = draft.dice
    add_calls(draft)
    home = dice.choice(["heap", "heap", "outside", "outer", "inner"])
    size = "k" if home == "heap" or dice.chance(0.5) else "9"
    most = 33 if home == "heap" else 9
    draft.calls = [
        replace(call, n=min(call.n, 9), k=min(call.k, most)) for call in draft.calls
    ]
    a = draft.matrix("a", "n * m", size, dice.choice(BLOCKS))
    b = draft.matrix("b", size, size)
    if home == "heap":
        draft.vector("t", "k")
    term = draft.multiply(a("i * m + j", "q"), b("q", "e"))
    if dice.chance(0.5):
        sums = draft.loop("q", size, [draft.add("t[e]", term)])
        point = draft.loop("e", size, ["t[e] = 0;", *sums])
    else:
        point = draft.loop("e", size, ["t[e] = 0;"])
        point += draft.loop("q", size, draft.loop("e", size, [f"t[e] += {term};"]))
    used = dice.choice(["e", "e", f"{size} - 1 - e"])
    point += draft.loop("e", size, [f"{a('i * m + j', 'e')} = t[{used}];"])

    def declared(where: str) -> Lines:
        return ["T t[9];"] * (home == where)

    points = Range(draft, "j", "m").loop(declared("inner") + point)
    nest = Range(draft, "i", "n").loop(declared("outer") + points, True)
    return declared("outside") + nest


def frames(draft: Draft) -> Lines:
    """Rows that start d apart, and so overlap if they are longer."""
    dice = draft.dice
    add_calls(draft)
    hop = dice.choice(["d", "d", "8", "16"])
    c = draft.matrix("c", "n", f"k * {hop} + m", dice.choice(BLOCKS))
    a = draft.matrix("a", "k", "m")
    out, value = c("i", f"q * {hop} + j"), a("q", "j")
    update = dice.choice([f"= {out} * 3 + {value}", f"= {value}", f"+= {value}"])
    outer, inner = dice.sample([Range(draft, "q", "k"), Range(draft, "j", "m")], 2)
    return Range(draft, "i", "n").loop(
        outer.loop(inner.loop([f"{out} {update};"])), True
    )


def ring(draft: Draft) -> Lines:
    """A narrow index, which comes round to elements again."""
    dice = draft.dice
    add_calls(draft, uses_k=False)
    draft.calls += [
        replace(draft.calls[0], n=3, m=m, d=d)
        for m, d in [(256, 0), (290, 0), (9, 250)]
    ]
    a, c = draft.matrix("a", "n", "m"), draft.matrix("c", "n", "256")
    before, at, after = dice.choice(
        [
            (["u8 at = d;"], "at", ["++at;"]),
            (["u8 at = d;"], "at", ["at -= 2;"]),
            ([], "u8(j + d)", []),
            ([], "i8(j + d) + 128", []),
            ([], "(j + d) & 255", []),
        ]
    )
    out, value = c("i", at), a("i", "j")
    line = dice.choice(
        [f"{out} = {out} * 3 + {value};", f"{out} = {value};", f"{value} += {out};"]
    )
    row = before + draft.loop("j", "m", [line, *after])
    return Range(draft, "i", "n").loop(row, True)


def bumps(draft: Draft) -> Lines:
    dice = draft.dice
    add_calls(draft, uses_k=False)
    a = draft.matrix("a", "n", "2 * m + 2", dice.choice([*BLOCKS, "rows", "view"]))
    c = draft.matrix("c", "n", "2 * m + 2", a.layout)
    start, step = dice.choice([("0", "++"), ("1", "++"), ("m", "--")])
    body = dice.choice(
        [
            [f"*to{step} = *from++ * 3;"],
            ["T both = *from++;", "both += *from++;", f"*to{step} = both;"],
            [f"*to{step} += from[1];", "from += 2;"],
            [f"if (*from & 1) *to{step} = *from;", "++from;"],
        ]
    )
    is_steered = body[0].startswith("if")
    if a.layout != "rows":
        alias(draft, a, c, may_fall_back=is_steered)
    head = dice.choice(
        ["for (I left = m; left > 0; --left)", "for (I j = 0; j < m; ++j)"]
        + [f"for (T *end = to {step[0]} m; to != end;)"] * (not is_steered)
    )
    row = [f"const T *from = &{a('i', '0')};", f"T *to = &{c('i', start)};"]
    row += braced(head, body) + ["*to ^= 1;"] * dice.chance(0.3)
    return Range(draft, "i", "n").loop(row, True)


def listed(draft: Draft) -> Lines:
    """Each iteration has k rows in a table, of which two may be the same."""
    dice = draft.dice
    add_calls(draft)
    draft.calls = [
        replace(call, n=min(call.n, 5), k=min(call.k, 17)) for call in draft.calls
    ]
    a, c = draft.matrix("a", "k", "m"), draft.matrix("c", "n * k", "m + 1", "rows")
    draft.setup.append("if (isAliased) cRows[k - 1] = cRows[0];")
    add_aliased_calls(draft, may_fall_back=False)
    out, value = c("i * k + q", "j"), a("q", "j")
    before = c("i * k + q", dice.choice(["j", "j + 1"]))
    update = dice.choice([f"= {before} * 3 + {value}", f"= {value}", f"+= {value}"])
    outer, inner = dice.sample([Range(draft, "q", "k"), Range(draft, "j", "m")], 2)
    return Range(draft, "i", "n").loop(
        outer.loop(inner.loop([f"{out} {update};"])), True
    )
