"""More forms, for the borders of grids and for few but long series."""

from __future__ import annotations

from model import Lines, braced
from shape import EDGES, HUGE, LONG, Shape


def _neighbour(s: Shape, edge: str, counter: str, step: str, size: str) -> str:
    moved = f"S({counter}) + {step}"
    if edge == "clamped":
        return f"min<S>(max<S>({moved}, 0), S({size}) - 1)"
    if edge == "periodic":
        return f"({moved} + S({size})) % S({size})"
    if edge == "mirrored":
        return s.dice.choice([f"max<S>({moved}, -({moved}))", moved]) + f" % S({size})"
    return moved


def border(s: Shape) -> Lines:
    """A small window on k planes of n by m, with a rule for their edges."""
    dice = s.dice
    s.draw(EDGES[1:], EDGES[1:], [1, 2, 3, 5], 40_000)
    del s.sizes[4:]
    s.sizes += [(700, 1024, 1), (90, 132, 60), (67, 61, 150)]
    s.may_fix_k, s.alignment_odds = False, 0.85
    s.operands("k * n * m + 27", "k * n * m")
    edge = dice.choice(["clamped", "periodic", "mirrored", "guarded", "copied"])
    reach = dice.choice([1, 1, 2])
    axes = [("i", "u", "y", "n"), ("j", "v", "x", "m")]
    if reach == 1 and dice.chance(0.4):
        axes.insert(0, ("h", "w", "z", "k"))
    step = [
        f"const S {at} = {_neighbour(s, edge, counter, offset, size)};"
        for counter, offset, at, size in axes
    ]
    if edge in ("guarded", "mirrored"):
        tests = [f"{at} < 0 || {at} >= S({size})" for _, _, at, size in axes]
        step.append(f"if ({' || '.join(tests)}) continue;")
    if dice.chance(0.4):
        step.append("if (u && v) continue;")
    pixel = f"({'z' if len(axes) > 2 else 'S(h)'} * S(n) + y) * S(m) + x"
    operator, out = s.operator(), "(h * n + i) * m + j"
    weight = dice.choice(["b[u * 5 + v + 12]", f"b[{out}]"])
    step.append(s.fold("sum", operator, f"a[{pixel}]", weight))
    for _, offset, _, _ in reversed(axes):
        step = braced(
            f"for (S {offset} = -{reach}; {offset} <= {reach}; ++{offset})", step
        )
    body = [f"T sum = {s.initial(operator)};", *step, f"c[{out}] = sum;"]
    if edge == "copied":
        tests = [
            f"{counter} < {reach} || {counter} + {reach} >= {size}"
            for counter, _, _, size in axes
        ]
        body.insert(
            0, f"if ({' || '.join(tests)}) {{ c[{out}] = a[{out}]; continue; }}"
        )
    return s.nest([("h", "0", "k"), ("i", "0", "n"), ("j", "0", "m")], body)


def series(s: Shape) -> Lines:
    """Few or many series of k steps, which are each in m pieces."""
    dice = s.dice
    s.draw([1, 2, 3, 8, 33, 65], [1, 1, 3, 17], [0, 47, 48, *LONG[9:], *HUGE[-9:]])
    s.array("a", "n * m * k + 1", "T", dice.choice(["data", "ties"]))
    if dice.chance(0.2):
        s.alias("c", "a")
    else:
        s.array("c", "n * m * k")
    s.array("r", "2 * n")
    s.array("where", "2 * n", "I")
    has_pieces = dice.chance(0.35)
    at = dice.choice(["i * k + j", "j * n + i"])
    if has_pieces:
        at = "(q * n + i) * k + j"
    body: Lines = []
    before = "T(1)"
    for number in range(dice.choice([1, 1, 2])):
        name, operator = f"s{number}", s.operator()
        kind = dice.choice(["fold", "best", "scan", "recurrence"])
        body += [f"T {name} = {s.initial(operator)};", f"I at{number} = 0;"]
        if kind == "best":
            sign = dice.choice(["<", ">", ">="])
            step = [f"if (a[{at}] {sign} {name}) {name} = a[{at}], at{number} = j;"]
        elif kind == "recurrence":
            step = [f"c[{at}] = {name} = T(W(a[{at}]) + W({name} < 9 ? {name} : 2));"]
        else:
            step = [s.update(name, operator, f"a[{at}] < {before} ? T(2) : a[{at}]")]
            step += [f"c[{at}] = {name} > 9 ? T(1) : {name};"] * (kind == "scan")
        step = s.loop("j", "k", step)
        body += s.loop("q", "m", step) if has_pieces else step
        body += [
            f"r[2 * i + {number}] = {name};",
            f"where[2 * i + {number}] = at{number};",
        ]
        before = name
    return s.parallel("i", "n", body)
