"""Plain loads and stores through indices that only the data decides."""

from __future__ import annotations

from model import braced

from .draft import NUMBERS, Draft, When
from .nests import Level, Nest


def _planted(draft: Draft, level: Level) -> str:
    """Each iteration's own number, but for one that takes another's in some calls."""
    data = draft.hold(f"fuzz::allocate<i32>({level.count})")
    first, second = (f"{draft.dice.randrange(1 << 20)} % {level.count}" for _ in "ab")
    draft.before_call += [
        f"for (i64 k = 0; k < {level.count}; ++k) {data}[k] = i32(k);",
        f"if (hasRepeats) {data}[{first}] = i32({second});",
    ]
    draft.varies |= When.REPEATED
    draft.collides(When.REPEATED, may_be_refused=False)
    links = draft.bind("links", "const i32 *", data)
    return draft.let(level, "link", "i32", f"{links}[{level.id}]")


def overwrite(draft: Draft, _nest: Nest, level: Level) -> None:
    """The last store to an element is the one that stays."""
    type_ = draft.dice.choice(NUMBERS)
    if draft.dice.chance(0.5):
        place = f"{draft.output('last', type_, level.count)}[{_planted(draft, level)}]"
    else:
        key = draft.key(level)
        draft.collides(key.repeats)
        place = f"{draft.output('last', type_, key.size)}[{key.name}]"
    guard = f"if ({draft.test(level)}) " * draft.dice.chance(0.25)
    level.lines.append(f"{guard}{place} = {type_}(u32({level.id}) % 100 + 1);")


def inherit(draft: Draft, _nest: Nest, level: Level) -> None:
    """An iteration reads an element that it, or another, writes."""
    type_, link = draft.dice.choice(["u8", "u32", "u64"]), _planted(draft, level)
    depth = draft.output("depth", type_, level.count)
    to, source = draft.dice.sample([level.id, link], 2)
    level.lines.append(f"{depth}[{to}] = {type_}({depth}[{source}] * 3 + 1);")


def label(draft: Draft, _nest: Nest, level: Level) -> None:
    """Iterations that share an element all store the same there."""
    key = draft.key(level)
    marks = draft.output("marks", "u32", key.size)
    level.lines.append(f"{marks}[{key.name}] = u32({key.name}) * 7 + 1;")


def search(draft: Draft, _nest: Nest, level: Level) -> None:
    """Each index that is loaded leads to the next."""
    dice, size = draft.dice, draft.dice.choice([5, 64, 301])
    maker = f"fuzz::arrayBetween<i32>({size}, 0, {size - 1})"
    table, at = draft.input("table", "i32", str(size), maker), draft.name("at")
    level.lines.append(f"i32 {at} = i32({draft.value(level)} % {size}) / 3;")
    step = dice.choice([f"{table}[{at}]", f"({at} + {table}[{at}]) / 2"])
    hops = dice.choice(["3", f"i32({draft.value(level)} % 6)"])
    level.lines += braced(
        f"for (i32 hop = 0; hop < {hops}; ++hop)", [f"{at} = {step};"]
    )
    draft.work += 3
    level.produce(f"u32({draft.input('found', 'u32', str(size))}[{at}])")
