"""Updates of elements that several iterations choose, and what follows from them."""

from __future__ import annotations

from model import braced

from .draft import INTEGERS, NUMBERS, Draft, When
from .nests import Level, Nest


def any_operator(draft: Draft, type_: str) -> str:
    bitwise = ["^", "|", "&"] * (type_ in INTEGERS)
    return draft.dice.choice(["+", "+", "+", "-", "min", "max", *bitwise])


def commuting(draft: Draft, level: Level, place: str, type_: str, operator: str) -> str:
    """An update that gives one result in every order of those with this operator."""
    dice = draft.dice
    if operator in "+-":
        if dice.chance(0.3):
            return f"{operator * 2}{place};"
        return f"{place} {operator}= {type_}({draft.small(level)});"
    if operator in "^|&":
        bit = f"1u << {draft.value(level)} % 32"
        return f"{place} {operator}= {type_}({'~' * (operator == '&')}({bit}));"
    offer = draft.let(level, "offer", type_, f"{type_}({draft.value(level)} % 1000)")
    sign = "<" if operator == "min" else ">"
    return dice.choice(
        [
            f"{place} = fuzz::{operator}({place}, {offer});",
            f"if ({offer} {sign} {place}) {place} = {offer};",
        ]
    )


def _ordered(draft: Draft, level: Level, t: str, type_: str) -> str:
    """An update of `t` whose result depends on the order."""
    d, wide = draft.small(level), type_ if type_[0] == "f" else "i64"
    moved = f"{wide}({t}) + {d}"
    forms = [
        f"{t} = {type_}(fuzz::max<{wide}>({moved}, 0));",
        f"{t} = {type_}(fuzz::min<{wide}>(fuzz::max<{wide}>({moved}, 3), 30));",
        f"{t} += {type_}({d}); if ({t} > 20) {t} = 20;",
        f"if ({moved} >= 0 && {moved} < 25) {t} += {type_}({d});",
        f"if ({d} > 4) {t} = fuzz::max<{type_}>({t}, {d}); else {t} -= 1;",
        f"{t} = {type_}({d} - {wide}({t}));",
        f"if ({t} < 101 || {t} > 120) {t} = {type_}(101 + {level.id} % 20);",
        f"{t} = {d} == 0 ? {type_}(0) : {type_}({t} + 1);",
    ]
    if type_ in INTEGERS:
        forms += [
            f"if ({d} > 4) {t} ^= 21; else {t} += {type_}({d});",
            f"{t} += {type_}({d}); {t} ^= {type_}({d} & 7);",
            f"if ({d} & 1) {t} |= {type_}({d} & 14); else {t} &= {type_}({d});",
            f"{t} = {type_}(u32({t}) * 3 + u32({d}));",
            f"{t} = {type_}(u32({t}) << 1 | ({d} & 1));",
            f"{t} = {type_}(({moved}) / 2);",
            f"{t} = {type_}(({moved}) % 7);",
        ]
    if type_ in ("i32", "i64"):
        forms += [f"{t} += 0.25 * {d};", f"{t} -= 0.75f * {d};"] * 2
    if type_ in ("u32", "u64"):
        forms += [f"if ({d} > 6) {t} *= 3; else {t} += {type_}({d});"] * 3
    return draft.dice.choice(forms)


def _add(draft: Draft, level: Level, statement: str) -> None:
    if draft.dice.chance(0.2):
        level.lines += braced(f"if ({draft.test(level)})", [statement])
    else:
        level.lines.append(statement)


def scatter(draft: Draft, _nest: Nest, level: Level) -> None:
    """One or two updates that commute, at times of tables that are one."""
    dice, key = draft.dice, draft.key(level)
    type_ = dice.choice(NUMBERS)
    if dice.chance(0.6):
        tables = [draft.output("bins", type_, key.size)] * dice.randint(1, 2)
        operators = [any_operator(draft, type_)] * len(tables)
    else:
        tables = list(draft.pair(type_, key.size))
        operators = [any_operator(draft, type_) for _ in tables]
        if len({operator.replace("-", "+") for operator in operators}) > 1:
            draft.collides(When.ALIASED | key.repeats, may_be_refused=False)
    # Two extremes of floats in a row are not merged into one atomic update.
    if len(tables) > 1 and type_[0] == "f" and operators[0] in ("min", "max"):
        is_one = tables[0] == tables[1]
        draft.may_fall_back(key.repeats | (When.ALWAYS if is_one else When.ALIASED))
    for table, operator in zip(tables, operators, strict=True):
        place = f"{table}[{key.name}]"
        _add(draft, level, commuting(draft, level, place, type_, operator))


def ordered_scatter(draft: Draft, _nest: Nest, level: Level) -> None:
    type_ = draft.dice.choice(NUMBERS)
    if draft.dice.chance(0.1):
        place, when = draft.result(type_, 5), When.ALWAYS
    else:
        key = draft.key(level)
        place = f"{draft.output('stock', type_, key.size)}[{key.name}]"
        when = key.repeats
    draft.collides(when)
    _add(draft, level, _ordered(draft, level, place, type_))


def fetch(draft: Draft, _nest: Nest, level: Level) -> None:
    """An iteration learns what those before it left: lists, tickets and places."""
    dice, key = draft.dice, draft.key(level)
    draft.collides(key.repeats)
    type_ = dice.choice(["i32", "i32", "u32", "i64"])
    maker = f"fuzz::permutation<{type_}>({key.size})"
    place = f"{draft.output('next', type_, key.size, maker)}[{key.name}]"
    way = dice.choice(["link", "place", "place", "before", "after"])
    if way == "place":
        out = draft.output("sorted", "u32", f"{key.size} + {level.count}")
        _add(draft, level, f"{out}[{place}++] = {draft.value(level)};")
        return
    if way == "link":
        update = f"{place} = {type_}({level.id});"
    else:
        update = commuting(draft, level, place, type_, any_operator(draft, type_))
    level.lines += [update] * (way == "after")
    level.produce(draft.let(level, "seen", "u32", f"u32({place})"))
    level.lines += [update] * (way != "after")


def outcome(draft: Draft, _nest: Nest, level: Level) -> None:
    """Something happens only in the iterations that improve an element."""
    dice, key = draft.dice, draft.key(level)
    type_, sign = dice.choice(["i32", "u32", "i64", "f32", "u16"]), dice.choice("<>")
    maker = f"fuzz::arrayBetween<{type_}>({key.size}, 300, 700)"
    best = f"{draft.output('best', type_, key.size, maker)}[{key.name}]"
    offer = draft.let(level, "offer", type_, f"{type_}({draft.value(level)} % 1000)")
    body = [f"{best} = {offer};"]
    draft.has_last_value = True
    ways = ["flag", "flag", "count", "product", "last", "mark", "payload", "tally"]
    for way in dice.sample(ways, dice.randint(1, 2)):
        if way == "flag":
            body.append(f"{draft.result(dice.choice(['bool', 'i32']), 0)} = 1;")
            continue
        draft.collides(key.repeats)
        number = f"u32({level.id})"
        if way in ("count", "product", "last"):
            change = {"count": "+=", "product": "*=", "last": "="}[way]
            place = draft.result("u32", 1)
        elif way == "mark":
            change = "="
            place = f"{draft.output('marks', 'u32', level.count)}[{level.id}]"
        else:
            change = "=" if way == "payload" else "+="
            place = f"{draft.output('owner', 'u32', key.size)}[{key.name}]"
        body.insert(dice.randint(0, len(body)), f"{place} {change} 2 * {number} + 3;")
    level.lines += braced(f"if ({offer} {sign} {best})", body)


def neighbours(draft: Draft, _nest: Nest, level: Level) -> None:
    """Narrow fields of one struct: some are updated by key, some have one owner."""
    dice, record = draft.dice, draft.name("Node", may_be_loaded=False)
    types = dice.choices(["u8", "u8", "i8", "u16", "i16", "u32"], k=dice.randint(2, 4))
    fields = [f"{type_} f{number};" for number, type_ in enumerate(types)]
    draft.declarations += braced(f"struct {record}", fields, ";")
    size = f"sizeof({record}) * {level.count}"
    data = draft.storage("u8", size, f"fuzz::array<u8>({size})")
    nodes = draft.bind("nodes", f"{record} *", f"({record} *){data}")
    roles = ["keyed", "stored", *dice.choices(["keyed", "stored", "read"], k=2)]
    for number, role in enumerate(dice.sample(roles[: len(types)], len(types))):
        type_ = types[number]
        if role == "keyed":
            index = f"{draft.value(level)} % {level.count}"
            place = f"{nodes}[{draft.let(level, 'key', 'I', index)}].f{number}"
            operator = any_operator(draft, type_)
            _add(draft, level, commuting(draft, level, place, type_, operator))
            continue
        place = f"{nodes}[{draft.own_index(level)}].f{number}"
        if role == "stored":
            _add(draft, level, f"{place} = {type_}({draft.value(level)});")
        else:
            level.produce(draft.let(level, "field", "u32", place))


def summary(draft: Draft, _nest: Nest, level: Level) -> None:
    """One small array holds a histogram, and beside it flags and other results."""
    dice, bins = draft.dice, draft.dice.choice([2, 4, 16, 70])
    type_, extras = dice.choice(["i32", "u32", "u8", "f32", "i64"]), dice.randint(1, 2)
    home, size = dice.choice(["local", "local", "global", "pointer"]), bins + extras
    if home == "pointer":
        name = draft.output("summary", type_, str(size))
    else:
        name = draft.name("summary")
        if home == "local":
            draft.before_loops.append(f"{type_} {name}[{size}] = {{}};")
        else:
            draft.declarations.append(f"inline {type_} {name}[{size}];")
            draft.before_call.append(f"for (auto &each : {name}) each = 0;")
        draft.after_loops.append(
            f'for (auto each : {name}) fuzz::noteReal("{name}", each);'
        )
    draft.has_last_value = True
    first_bin = dice.choice([0, extras])
    key = draft.let(level, "key", "i32", f"{first_bin} + {draft.value(level)} % {bins}")
    cases = [commuting(draft, level, f"{name}[{key}]", type_, "+")]
    for extra in range(extras):
        place = f"{name}[{extra + (0 if first_bin else bins)}]"
        if dice.chance(0.6):
            cases.append(f"{place} = 1;")
        else:
            operator = any_operator(draft, type_)
            cases.append(commuting(draft, level, place, type_, operator))
    dice.shuffle(cases)
    tests = [draft.test(level) for _ in cases[1:]]
    for test, case in zip(tests, cases, strict=False):
        level.lines += braced(f"if ({test})", [case], " else" * dice.chance(0.6))
    level.lines += braced("", cases[-1:])
