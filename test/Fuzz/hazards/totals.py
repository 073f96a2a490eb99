"""Results that all iterations share, and later loops that use them."""

from __future__ import annotations

from model import braced

from .draft import NUMBERS, Draft, When
from .nests import Level, Nest
from .updates import any_operator, commuting


def scalars(draft: Draft, _nest: Nest, level: Level) -> None:
    """Several results at once. A dozen doubles fill a work-group's memory."""
    dice = draft.dice
    if dice.chance(0.15):
        for _ in range(dice.randint(7, 12)):
            place = draft.result("f64", 0)
            level.lines.append(commuting(draft, level, place, "f64", "+"))
        return
    for _ in range(dice.randint(2, 4)):
        type_ = dice.choice(NUMBERS)
        way = dice.weighted([(5, "fold"), (2, "best"), (1, "flag"), (1, "last")])
        place = draft.result(type_, dice.randint(0, 9))
        # The tie between zeros of two signs makes an extreme of floats an argmax.
        draft.has_last_value |= way != "fold" or type_[0] == "f"
        if way == "fold":
            operator = any_operator(draft, type_)
            level.lines.append(commuting(draft, level, place, type_, operator))
        elif way == "best":
            offer = draft.let(level, "offer", type_, f"{draft.value(level)} % 13")
            where, sign = draft.result("i64", -1), dice.choice(["<", "<=", ">", ">="])
            body = [f"{place} = {offer};", f"{where} = {level.id};"]
            level.lines += braced(f"if ({offer} {sign} {place})", body)
        else:
            value = "1" if way == "flag" else f"{type_}({draft.value(level)} % 100)"
            level.lines.append(f"if ({draft.test(level)}) {place} = {value};")


def coupled(draft: Draft, _nest: Nest, level: Level) -> None:
    """Results that look like reductions, but one feeds another or an input."""
    dice, value = draft.dice, draft.value(level)
    way = dice.choice(["records", "feeds", "one place", "in the input", "factor"])
    if way in ("records", "feeds"):
        draft.collides(When.ALWAYS)
        one, other = draft.result("u32", 1), draft.result("u32", 2)
        if way == "records":
            body = [f"{one} = {value};", f"++{other};"]
            level.lines += braced(f"if ({value} > {one})", body)
        else:
            level.lines += [f"{one} += {value};", f"{other} ^= {one};"]
        return
    draft.collides(When.ALIASED, may_be_refused=False)
    if way == "one place":
        operators = dice.sample(["+", "min", "max", "^", "|"], 2)
        for name, operator in zip(draft.pair("u32", "1"), operators, strict=True):
            level.lines.append(commuting(draft, level, f"(*{name})", "u32", operator))
        return
    array, cell = draft.storage("u32", level.count), draft.storage("u32", "1")
    inside = draft.either(f"{array} + {level.count} / 2", cell)
    name, one = draft.bind("items", "u32 *", array), draft.bind("one", "u32 *", inside)
    if way == "factor":
        level.lines.append(f"{name}[{level.id}] = {value} + *{one} * 3;")
    else:
        level.lines.append(f"*{one} += {name}[{level.id}];")


def running(draft: Draft, _nest: Nest, level: Level) -> None:
    """A running total, or places from one counter."""
    dice = draft.dice
    draft.has_running_total = True
    # A scan that writes computed elements needs all of its arrays apart.
    draft.may_fall_back(When.ALIASED)
    out = draft.output("out", "u32", level.count)
    if dice.chance(0.5):
        count = draft.result(dice.choice(["i32", "u32", "u64"]), 0)
        test, value = draft.test(level), draft.value(level)
        level.lines.append(f"if ({test}) {out}[{count}++] = {value};")
        return
    total = draft.result("u32", 3)
    update = commuting(draft, level, total, "u32", any_operator(draft, "u32"))
    level.lines += dice.sample([update, f"{out}[{level.id}] = {total};"], 2)


def records(draft: Draft, _nest: Nest, level: Level) -> None:
    """A struct is reduced through its own operators."""
    dice, name = draft.dice, draft.name("Totals", may_be_loaded=False)
    if dice.chance(0.4):
        type_, size = dice.choice(NUMBERS), dice.choice([2, 3, 4, 11, 17])
        members = [f"{type_} part[{size}];"]
        parts = [(type_, f"part[{number}]") for number in range(size)]
        combine = [f"for (int k = 0; k < {size}; ++k) part[k] += other.part[k];"]
    else:
        types = dice.choices(NUMBERS, k=dice.randint(2, 4))
        types = types[:1] * len(types) if dice.chance(0.6) else types
        parts = [(type_, f"f{number}") for number, type_ in enumerate(types)]
        members = [f"{type_} {part};" for type_, part in parts]
        forms = ["{0} += other.{0};"] * 3 + ["{0} = fuzz::max({0}, other.{0});"]
        combine = [dice.choice(forms).format(part) for _, part in parts]
        draft.has_last_value |= "max" in "".join(combine) and "f" in "".join(types)
    other = dice.choice([f"{name} other", f"const {name} &other"])
    members += braced(f"{name} &operator+=({other})", [*combine, "return *this;"])
    members.append(
        f"friend {name} operator+({name} a, {other}) {{ return a += other; }}"
    )
    draft.declarations += braced(f"struct {name}", members, ";")

    total, delta = draft.variable(name, f"{name}{{}}"), draft.small(level)
    for type_, part in parts:
        draft.note(type_, f"{total}.{part}")
    terms = [f"{type_}({delta} + {at % 4})" for at, (type_, _) in enumerate(parts)]
    term = f"{name}{{{', '.join(terms)}}}"
    forms = [f"+= {term}", f"= {total} + {term}", f"= {term} + {total}"]
    guard = f"if ({draft.test(level)}) " if dice.chance(0.3) else ""
    level.lines.append(f"{guard}{total} {dice.choice(forms)};")


def complexes(draft: Draft, _nest: Nest, level: Level) -> None:
    """Sums and products. The factors are 1, i, -1 and -i, so products are exact."""
    dice, name = draft.dice, draft.name("Complex", may_be_loaded=False)
    real, operator = dice.choice(["float", "double"]), dice.choice("+-**")
    if dice.chance(0.6):
        # As std::complex is, whose header would take longer than the whole program.
        members, parts = [f"_Complex {real} z;"], ["__real__ {}.z", "__imag__ {}.z"]
        combine = f"z {operator}= b.z;"
    else:
        members, parts = [f"{real} re, im;"], ["{}.re", "{}.im"]
        combine = f"re {operator}= b.re, im {operator}= b.im;"
        if operator == "*":
            combine = "*this = {re * b.re - im * b.im, re * b.im + im * b.re};"
    members.append(f"void operator{operator}=(const {name} &b) {{ {combine} }}")
    draft.declarations += braced(f"struct {name}", members, ";")

    def make(re: str, im: str) -> str:
        both = f"{real}({re}), {real}({im})"
        return f"{name}{{{{{both}}}}}" if "z;" in members[0] else f"{name}{{{both}}}"

    total = draft.variable(name, make("2", "1"))
    for part in parts:
        draft.note("f64", part.format(total))
    turn = draft.let(level, "turn", "i32", f"{draft.value(level)} % 4")
    term = make(f"({turn} == 0) - ({turn} == 2)", f"({turn} == 1) - ({turn} == 3)")
    level.lines.append(f"{total} {operator}= {term};")


def sequel(draft: Draft, nest: Nest, _level: Level) -> None:
    """The next loop computes addresses from a result whose earlier value is wild."""
    dice, first, second = draft.dice, nest.cell, draft.add_nest().cell
    type_ = dice.choice(["i32", "u32", "i64", "f32", "f64"])
    maker = f"fuzz::arrayBetween<{type_}>(cells, 7, 56)"
    levels = draft.input("levels", type_, "cells", maker)
    way = dice.choice(["least", "least", "where", "last", "array"])
    wild = "__builtin_inff()" if type_[0] == "f" else "2000000000"
    if way == "array":
        maker = "fuzz::arrayBetween<i32>(cells, 1 << 29, 1 << 30)"
        found = f"{draft.output('index', 'i32', 'cells', maker)}[id]"
        first.lines.append(f"{found} = i32({levels}[id]);")
    else:
        draft.has_last_value |= way != "least" or type_[0] == "f"
        found = draft.variable(type_, f"{type_}({wild})")
        draft.note(type_, found)
        if way == "last":
            first.lines.append(f"{found} = {levels}[id];")
        elif way == "least":
            first.lines.append(f"{found} = fuzz::min({found}, {levels}[id]);")
        else:
            where = draft.result("i32", -2000000000)
            body = [f"{found} = {levels}[id];", f"{where} = i32(id);"]
            first.lines += braced(f"if ({levels}[id] < {found})", body)
            found = f"{levels}[{where}]"
    gains, index = draft.input("gains", "u32", "64"), f"i32({found})"
    use = dice.choice(["index", "index", "offset", "guard", "divisor", "bound"])
    if use == "bound":
        draft.work += 56
        gain = draft.name("gain")
        second.lines.append(f"u32 {gain} = 0;")
        second.lines.append(f"for (i32 k = 0; k < {index}; ++k) {gain} += {gains}[k];")
    else:
        gain = {
            "index": f"{gains}[{index}]",
            "offset": f"({gains} + {index})[id % 8]",
            "guard": f"({found} < 60 ? {gains}[id % 64] : {gains}[id + 100000000])",
            "divisor": f"{gains}[u32(id) % u32({index})]",
        }[use]
    second.produce(draft.let(second, "scaled", "u32", f"u32({levels}[id]) * {gain}"))
