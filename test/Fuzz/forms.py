"""The loops that the compiler has schedules for. Each returns a function's body."""

from __future__ import annotations

from edge_forms import border, series
from model import PARALLEL, Lines, braced
from shape import EDGES, HUGE, LONG, Shape
from step_forms import steps


def _swept(
    s: Shape, out: str, loops: list[tuple[str, str]], first: Lines, a: str, b: str
) -> Lines:
    """Folds a and b over the loops into c. `first` opens their body, and may skip."""
    dice, operator = s.dice, s.operator()
    way = dice.weighted([(4, "local"), (2, "two"), (2, "direct"), (1, "zeroed")])
    target = "sum" if way in ("local", "two") else f"c[{out}]"
    body = [*first, s.fold(target, operator, a, b)]
    before = [f"{'T ' * (target == 'sum')}{target} = {s.initial(operator)};"]
    after = []
    if way == "two":
        s.array("d", s.output_count)
        other = s.operator()
        before.append(f"T second = {s.initial(other)};")
        body.append(s.fold("second", other, a, b))
        after.append(f"d[{out}] = second;")
    if target == "sum":
        ends = ["sum", "sum", f"W(sum) * 2 + c[{out}]", "sum > 5 ? sum : T(1)"]
        guard = "if (sum != 2) " * dice.chance(0.15)
        after.append(f"{guard}c[{out}] = T({dice.choice(ends)});")
    if dice.chance(0.2):
        s.array("digest", "1", "u64")
        after.append(f"digest[0] += u64(i64(c[{out}]));")
    for counter, end in reversed(loops):
        body = s.loop(counter, end, body)
    return before * (way != "direct") + body + after


def product(s: Shape) -> Lines:
    dice = s.dice
    s.draw(EDGES, EDGES[3:], [0, 7, 9, *EDGES])
    batches, folds = dice.choice([1, 1, 1, 3]), dice.choice([1, 1, 1, 2])
    s.operands(f"{batches * folds} * (n + m) * k", f"{batches} * n * m")
    left, right = s.cell("i", "n", "p", "k"), s.cell("p", "k", "j", "m")
    out = s.cell("i", "n", "j", "m")
    axes, loops = [("i", "0", "n"), ("j", "0", "m")], [("p", "k")]
    if batches > 1:
        axes.insert(0, ("h", "0", str(batches)))
        left, out = f"h * n * k + {left}", f"h * n * m + {out}"
        right += " + h * m * k" * dice.chance(0.5)
    if folds > 1:
        loops.insert(0, ("q", str(folds)))
        left, right = f"q * n * k + {left}", f"q * m * k + {right}"
    first = [f"const T left = a[{left}], right = b[{right}];"]
    if dice.chance(0.15):
        first.append(f"if ({dice.choice(['left < 1', 'p > i', 'p == j'])}) continue;")
    body = _swept(s, out, loops, first, "left", "right")
    return s.nest(axes, body)


def convolution(s: Shape) -> Lines:
    """An image has n rows of m pixels, and the window is k wide."""
    dice = s.dice
    is_line, is_square = dice.chance(0.3), dice.chance(0.7)
    is_square &= not is_line
    if is_line:
        s.draw([1], HUGE[:-3], [0, 41, 2048, 2049, 2050, *EDGES], 6_000_000)
    elif is_square:
        s.draw(EDGES[:13], EDGES, [0, 1, 2, 3, 4, 5, 7, 9, 17, 21, 40, 41, 42], 90_000)
    else:
        s.draw(EDGES[:13], EDGES, [0, 7, 130, *EDGES[:16]])
    edge = dice.choice(["clamped", "guarded", "interior"] * 2 + ["periodic"])
    channels = dice.choice([1, 1, 1, 3])
    s.operands(
        f"{channels} * (n + k) * (m + k) + {channels} * k * k * {+is_square}", "n * m"
    )
    first = []
    for at, counter, step, size in [("y", "i", "u", "n"), ("x", "j", "v", "m")]:
        if at == "y" and not is_square:
            first.append(f"const S y = {'0' if is_line else 'S(i)'};")
            continue
        sign = dice.choice("++-")
        moved = f"S({counter}) {sign} S({step})"
        if edge == "interior":
            first.append(f"const S {at} = {moved}{' + S(k) - 1' * (sign == '-')};")
            continue
        moved += f" {'-' if sign == '+' else '+'} S(k / 2)"
        if edge == "clamped":
            moved = f"min<S>(max<S>({moved}, 0), S({size}) - 1)"
        elif edge == "periodic":
            moved = f"({moved} + S(k * {size})) % S({size})"
        first.append(f"const S {at} = {moved};")
    if edge == "guarded":
        first.append("if (y < 0 || y >= S(n) || x < 0 || x >= S(m)) continue;")
    pitch = "S(m + k)" if edge == "interior" else "S(m)"
    pixel, weight = f"y * {pitch} + x", "u * k + v" if is_square else "v"
    loops = [("u", dice.choice(["k", "k", "(k + 1) / 2"]))] * is_square + [("v", "k")]
    if channels > 1:
        loops.insert(dice.choice([0, 0, len(loops)]), ("h", "3"))
        planar = f"S(h * n) * {pitch} + {pixel}"
        pixel = dice.choice([planar, f"({pixel}) * 3 + S(h)"])
        weight = f"({weight}) * 3 + h"
    out = "j" if is_line else "i * m + j"
    other = dice.choice([f"b[{weight}]"] * 4 + [f"b[{pixel}]", f"a[{out}]"])
    body = _swept(s, out, loops, first, f"a[{pixel}]", other)
    return s.nest([("i", "0", "n")] * (not is_line) + [("j", "0", "m")], body)


def transpose(s: Shape) -> Lines:
    dice = s.dice
    s.draw(LONG, LONG, [0, 1, 3], 600_000)
    batched = dice.chance(0.25)
    s.operands("2 * (n + k) * m", "2 * n * m")
    value = dice.choice(
        ["a[j * n + i]", "a[j * (n + k) + i]", "a[(m - 1 - j) * n + i]"]
    )
    value = value.replace("a[", "a[h * n * m + " if batched else "a[")
    if dice.chance(0.5):
        value = s.term(value, f"b[{s.cell('i', 'n', 'j', 'm')}]")
    guard = "if (i != j) " * dice.chance(0.2)
    out = "h * n * m + " * batched + "i * m + j"
    body = [f"{guard}c[{out}] {dice.choice(['=', '=', '+='])} T({value});"]
    body += ["total ^= u32(i64(a[j * n + i]));"] * dice.chance(0.2)
    s.array("r", "1", "u32")
    axes = [("h", "0", "2")] * batched + [("i", "0", "n"), ("j", "0", "m")]
    return ["u32 total = 0;", *s.nest(axes, body), "r[0] = total;"]


def stencil(s: Shape) -> Lines:
    """k pads the rows. The last calls fill a GPU, which the kernels for rows need."""
    dice = s.dice
    s.draw(EDGES[2:], EDGES[2:], [0, 1], 20_000)
    del s.sizes[2:]
    for pitch in (1024, dice.choice([516, 2052]), dice.choice([1021, 1022])):
        padding = dice.choice([0, 0, 1, 2, 3])
        s.sizes.append(
            (600_000 // pitch + dice.randint(0, 3), pitch - padding, padding)
        )
    s.may_fix_k, s.alignment_odds = False, 0.85
    s.operands("n * (m + k)", "n * (m + k)")
    reach = dice.choice([1, 1, 2, 3])
    points = [(0, 0), (-1, 0), (1, 0)] + [
        (dice.randint(-reach, reach), dice.randint(-reach, reach))
        for _ in range(dice.randint(0, 4))
    ]
    value = " + ".join(f"W(a[(i + {y}) * pitch + j + {x}])" for y, x in points)
    value = value.replace("+ -", "- ") + " + W(b[i * pitch + j])" * dice.chance(0.4)
    body = [f"c[i * pitch + j] {dice.choice(['=', '=', '+='])} T({value});"]
    body += ["top = max(top, c[i * pitch + j]);"] * dice.chance(0.3)
    s.array("r", "1")
    axes = [("i", str(reach), f"n - {reach}"), ("j", str(reach), f"m - {reach}")]
    s.sizes = [(max(n, 7), max(m, 7), k) for n, m, k in s.sizes]
    return ["const I pitch = m + k;", "T top = 0;", *s.nest(axes, body), "r[0] = top;"]


def rows(s: Shape) -> Lines:
    """Passes over each of n rows of k elements."""
    dice = s.dice
    s.draw(LONG, [0], [0, 4099, *LONG, *LONG[9:]], 400_000)
    layout = dice.weighted([(5, "dense"), (2, "columns"), (2, "sparse")])
    s.array("a", "(n + 1) * k", "T", dice.choice(["data", "ties"]))
    s.array("b", "k + 1")
    if dice.chance(0.15):
        s.alias("c", "a")
    else:
        s.array("c", "(n + 1) * k")
    s.array("r", "4 * n")
    s.array("where", "4 * n", "I")
    start, end, at, weight = "0", "k", "i * k + j", "b[j]"
    if layout == "columns":
        at = "j * n + i"
    elif layout == "sparse":
        s.array("starts", "n + 1", "I", "starts", "k")
        s.array("column", "(n + 1) * k", "i32", "keys", "k + 1")
        start, end, at, weight = "starts[i]", "starts[i + 1]", "j", "b[column[j]]"
    elif dice.chance(0.15):
        start = dice.choice(["1", "min(i, k)"])
    body: Lines = []
    shift = "T(1)"
    for number in range(dice.choice([1, 1, 2, 3, 4])):
        name, slot = f"s{number}", f"4 * i + {number}"
        kind = dice.choice(["fold", "fold", "best", "best", "direct", "store"])
        operator, after = s.operator(), [f"r[{slot}] = {name};"]
        body.append(f"T {name} = {s.initial(operator)};")
        if kind == "best":
            sign = dice.choice(["<", ">", "<", ">", "<=", ">="])
            body += [
                f"{name} = {'100' if '<' in sign else '-100 * ' + str(+s.is_float)};"
            ]
            body.append(f"I at{number} = 0;")
            place = f" at{number} = j;" * dice.chance(0.7)
            inner = [f"if (a[{at}] {sign} {name}) {{ {name} = a[{at}];{place} }}"]
            after.append(f"where[{slot}] = at{number};")
        elif kind == "direct":
            inner, after = [s.fold(f"r[{slot}]", operator, f"a[{at}]", weight)], []
        else:
            inner = [s.fold(name, operator, f"a[{at}]", weight)] * (kind == "fold")
            if kind == "store" or dice.chance(0.3):
                into = dice.choice("ac")
                store = f"{into}[{at}] = T(a[{at}] < {shift} ? 2 : W(a[{at}]) + 1);"
                inner.insert(dice.randint(0, len(inner)), store)
        body += [PARALLEL] * dice.chance(0.2) + s.loop("j", end, inner, start) + after
        shift = name
        if layout == "dense" and dice.chance(0.4):
            # Other members of a team than the writer then need these elements.
            spot = (
                f"{dice.choice('ac')}[i * k + {dice.choice(['0', 'k / 2', 'k - 1'])}]"
            )
            shift = f"t{number}"
            body.append(f"const T {shift} = k ? {spot} : T(0);")
            body += [f"if (k) {spot} = 3;"] * dice.chance(0.3)
        if layout == "dense" and start == "0" and dice.chance(0.3):
            at = dice.choice(["i * k + j", "i * k + (k - 1 - j)"])
    if dice.chance(0.2):
        s.array("digest", "1", "u64")
        body.append(f"digest[0] += u64(i64({shift}));")
    body = ["if (i % 3 == 1) continue;"] * dice.chance(0.1) + body
    return s.parallel("i", "n", body)


def pairs(s: Shape) -> Lines:
    dice = s.dice
    s.draw(LONG, [0], [0, 511, 513, *LONG[7:]])
    s.operands("2 * (n + k)", "n")
    other = dice.choice(["b[j]", "b[2 * j + 1]", "a[j]", "T(b[2 * j] + b[2 * j + 1])"])
    first = ["if (i == j) continue;"] * dice.chance(0.3)
    if dice.chance(0.7):
        body = _swept(s, "i", [("j", "k")], first, "a[i]", other)
        return s.parallel("i", "n", body)
    s.array("where", "n", "I")
    first.append(f"const T gap = T({s.term('a[i]', other)});")
    first.append("if (gap < best) { best = gap; at = j; }")
    body = ["T best = 100;", "I at = 0;", *s.loop("j", "k", first)]
    return s.parallel("i", "n", [*body, "c[i] = best;", "where[i] = at;"])


def scatter(s: Shape) -> Lines:
    """Tables of k elements, from the element m on."""
    dice = s.dice
    # Narrower elements have no atomics of their own, and so no table.
    if s.type in ("u8", "u16") and dice.chance(0.7):
        s.type = "u32"
    s.draw(HUGE, [0, 0, 1, 7], [1, 2, 3, 31, 33, 100, 255, 256], 1 << 40)
    key = dice.choice(["u8", "u16", "i32", "u32", "i64"])
    s.sizes[-2:] = [(262147, 0, 17), (300001, 1, 256)]
    if key != "u8":
        s.sizes[1:3] = [(280000, 0, dice.choice([1024, 2049, 4096])), (70001, 3, 20000)]
    s.array("key", "n", key, "keys", "k")
    s.array("a", "n")
    body, operator = [], s.operator()
    for number in range(dice.choice([1, 1, 2, 3])):
        if number and dice.chance(0.3):
            s.alias(f"t{number}", f"t0 + {dice.choice(['0', '1', 'k'])}")
        else:
            s.array(f"t{number}", "2 * (m + k) + 1")
            operator = s.operator() if number == 0 else operator
        at = dice.choice(["key[i]", "key[i]", "m + key[i]", "k - 1 - key[i]", "i % k"])
        guard = "if (a[i] > 1) " * dice.chance(0.25)
        value = dice.choice(["a[i]", "a[i]", "1"])
        body.append(f"{guard}{{ {s.update(f't{number}[{at}]', operator, value)} }}")
    if dice.chance(0.3):
        s.array("counts", "k", "u32")
        body.append("++counts[key[i]];")
    s.array("r", "1")
    body += ["total += a[i];"] * dice.chance(0.25)
    return ["T total = 0;", *s.parallel("i", "n", body), "r[0] = total;"]


def prefix(s: Shape) -> Lines:
    dice = s.dice
    s.draw([1, 2, 3, *HUGE], [0], [0, 0, 1, 3], 1 << 40)
    s.array("a", "n + k", "T", dice.choice(["data", "ties"]))
    s.array("r", "3")
    before, body, after = [], ["const T x = a[i];"], []
    for number in range(dice.choice([1, 1, 2])):
        if number == 0 and dice.chance(0.3):
            s.alias("c0", "a")
        else:
            s.array(f"c{number}", "n + k")
        operator, name = s.operator(), f"s{number}"
        # A running extreme of floats is refused if it is written as a comparison.
        operator = "+" if s.is_float else operator
        guard = "if (x != 2) " * dice.chance(0.25)
        out = dice.choice(["a", "c0", "c0", "c0"]) if number == 0 else "c1"
        steps = [f"{guard}{{ {s.update(name, operator, 'x')} }}", f"{out}[i] = {name};"]
        before.append(f"T {name} = {s.initial(operator)};")
        body += dice.sample(steps, 2)
        after += [f"r[{number}] = {name};"] * dice.chance(0.7)
    # So is such an extreme beside a running total, since its ties need an order.
    operator = s.operator()
    body += [s.update("total", "+" if s.is_float else operator, "x")] * dice.chance(0.3)
    loop = s.parallel("i", "n + k", body, dice.choice(["0", "k"]))
    return [*before, "T total = 0;", *loop, *after, "r[2] = total;"]


def compaction(s: Shape) -> Lines:
    dice = s.dice
    s.draw([1, 2, 3, *HUGE], [0, 0, 5], [0, 1, 3, 200], 1 << 40)
    s.array("a", "n")
    s.array("c", "n + m")
    s.array("r", "2", "I")
    way = dice.choice(["one", "struct", "both", "split"])
    s.array("d", "n + m", "Pair<T>" if way == "struct" else "I")
    kept = {
        "struct": ["d[count++] = {a[i], i32(i)};"],
        "both": ["c[count] = a[i];", "d[count] = i;", "++count;"],
    }.get(way, ["c[count++] = a[i];"])
    test = dice.choice(["a[i] > T(k)", "a[i] == T(k)", "a[i] != 0 && i % 3 != 1"])
    body = braced(f"if ({test})", kept) + ["else d[rest++] = i;"] * (way == "split")
    loop = s.parallel("i", "n", body)
    return ["I count = m, rest = 0;", *loop, "r[0] = count;", "r[1] = rest;"]


def fusion(s: Shape) -> Lines:
    """Adjacent loops. Some read a neighbour, or have a count of their own."""
    dice = s.dice
    is_flat = dice.chance(0.75)
    s.draw(
        [1, 2, 3, *HUGE[:-2]] if is_flat else EDGES,
        [1] if is_flat else EDGES,
        [0, 0, 1],
    )
    for name in "abc":
        s.array(name, "(n + 1) * m + 2")
    s.array("r", "4")
    way = dice.weighted([(3, "apart"), (1, "same"), (1, "shifted")])
    if way == "apart":
        s.array("d", "(n + 1) * m + 2")
    else:
        s.alias("d", "a + 1" if way == "shifted" else "a")
    at = "i" if is_flat else "i * m + j"
    before, lines, after, last, total = [], [], [], "a", "T(1)"
    for number in range(dice.randint(2, 4)):
        out = dice.choice("abcd")
        reads = []
        for wanted in (last, dice.choice("abcd")):
            # Within one loop, what it writes is read only at the same place.
            twins = way != "apart" and {wanted, out} == {"a", "d"}
            name = out if twins and way == "shifted" else wanted
            moves = name != out and not twins and dice.chance(0.15)
            reads.append(f"{name}[{at}{' + 1' * moves}]")
        scale = f" + W({total} > 2)" * dice.chance(0.15)
        body = [f"{out}[{at}] = T({s.term(*reads)}{scale});"]
        if dice.chance(0.35):
            total, operator = f"s{number}", s.operator()
            before.append(f"T {total} = {s.initial(operator)};")
            after.append(f"r[{number}] = {total};")
            body = body * dice.chance(0.5) + [s.update(total, operator, reads[0])]
        if not is_flat:
            body = s.parallel("j", "m", body)
        start, end = dice.weighted(
            [(8, ("0", "n")), (2, ("0", "n + k")), (1, ("k", "n + k"))]
        )
        lines += s.parallel("i", end, body, start)
        last = out
    return before + lines + after


def packed(s: Shape) -> Lines:
    """A matrix of n rows, in blocks that each have a scale, times m vectors."""
    dice = s.dice
    s.draw([*EDGES, 300], [1, 1, 1, 2, 17], [0, 24, 96, 512, *LONG[3:]], 700_000)
    size = dice.choice([2, 4, 8, 12, 16, 32, 32, 256])
    pitch = size + dice.choice([0, 1, 2, 4])
    start = dice.choice(["i * k", "i * k", "i * k + 3", "i * ((k + 255) / 256 * 256)"])
    kinds = ["u8", "u8", "u16", "T", "_Float16"][: 5 if s.is_float else 4]
    kind = dice.choice(kinds)
    blocks = f"(n * (k + 256) + 3) / {size} + 4"
    s.operands(f"{blocks} + m * k", "n * m")
    s.array("q", f"({blocks}) * {pitch} + 64", kind, "keys", "256")
    # Only a signed position may be negative, where quotients round upwards.
    is_signed = dice.chance(0.4)
    back = dice.choice([0, 0, 16, 5]) * is_signed
    first = [f"const {'S' if is_signed else 'I'} at = S({start} + p) - {back};"]
    block, place = f"(at / {size} + {-(-back // size)})", f"at % {size} + {back}"
    if size & (size - 1) == 0 and dice.chance(0.3):
        block = f"((at >> {size.bit_length() - 1}) + {-(-back // size)})"
        place = f"(at & {size - 1})"
    value = f"q[{block} * {pitch} + {place}]"
    if kind == "u8" and dice.chance(0.5):
        half = max(size // 2, 1)
        value = f"q[{block} * {pitch} + at % {half} + {back}]"
        value = f"(({value} >> (u32(at) / {half} % 2 * 4) & 15) + 1)"
    elif kind == "u8" and dice.chance(0.5):
        value = f"(signed char){value}"
    scale = dice.choice([f"a[{block}]", f"a[{block}]", "1"])
    first.append(f"const T left = T(W({scale}) * W({value})) + T(0);")
    body = _swept(s, "j * n + i", [("p", "k")], first, "left", "b[j * k + p]")
    return s.nest([("j", "0", "m"), ("i", "0", "n")], body)


FORMS = [
    product,
    convolution,
    rows,
    transpose,
    stencil,
    pairs,
    scatter,
    prefix,
    compaction,
    fusion,
    product,
    border,
    series,
    packed,
    steps,
]
