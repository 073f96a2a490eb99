"""Four operations, each written in many ways. Seeds 0 to 3 are the tidy originals."""

from __future__ import annotations

from collections.abc import Sequence

from model import Dice, Lines, Source

from .draft import CONTAINERS, COUNTERS, LAYOUTS, Call, Draft, unit

SIZES = {"i": "n", "j": "m", "q": "k"}


def _nest(draft: Draft, counters: str, body: Lines, is_outermost: bool) -> Lines:
    """The original has the attribute on all of its independent loops."""
    for name in reversed(counters):
        is_first = is_outermost and name == counters[0]
        is_annotated = is_first or not draft.untidiness or draft.dice.chance(0.3)
        body = draft.loop(name, SIZES[name], body, is_annotated)
    return body


def _sum(draft: Draft, kept: str, summed: str, out: str, term: str) -> Lines:
    """Sets `out`, for each value of the counters in `kept`, to a sum of terms."""
    dice, place, is_local = draft.dice, len(kept), True
    if draft.untidiness:
        kept = "".join(dice.sample(kept, len(kept)))
        place = dice.choice([len(kept), *range(len(kept) + 1)])
        is_local = place == len(kept) and dice.chance(0.5)
    outer, inner, size = kept[:place], kept[place:], SIZES[summed]
    if is_local:
        steps = draft.loop(summed, size, [draft.add("sum", term)])
        return _nest(draft, outer, ["T sum = 0;", *steps, f"{out} = sum;"], True)
    update = _nest(draft, inner, [draft.add(out, term)], False)
    steps = draft.loop(summed, size, update, is_annotated=not outer)
    clear = [f"{out} = 0;"]
    for name in reversed(inner):
        clear = draft.loop(name, SIZES[name], clear)
    return _nest(draft, outer, clear + steps, True)


def product(draft: Draft) -> Lines:
    draft.calls = [Call(130, 131, 33, p=3)]
    a, b = draft.matrix("a", "n", "k"), draft.matrix("b", "k", "m")
    out = draft.matrix("c", "n", "m")("i", "j")
    return _sum(draft, "ij", "q", out, draft.multiply(a("i", "q"), b("q", "j")))


def stencil(draft: Draft) -> Lines:
    """No pitch is a whole number of vectors, since not every container's can be."""
    draft.calls = [Call(130, 131, 1, p=4)]
    a, c = (draft.matrix(name, "n + 2", "m + 2") for name in "ac")
    taps = [(0, 1), (1, 0), (1, 2), (2, 1)]
    terms = [a(f"i + {y}", f"j + {x}") for y, x in taps]
    centre, out = draft.multiply("T(-4)", a("i + 1", "j + 1")), c("i + 1", "j + 1")
    body = [f"{out} = {' + '.join([centre, *terms])};"]
    if draft.departs():
        total = draft.dice.choice(["sum", out])
        body = [f"T sum = {centre};" if total == "sum" else f"{out} = {centre};"]
        body += [draft.add(total, term) for term in terms]
        body += [f"{out} = sum;"] * (total == "sum")
    return _nest(draft, "ji" if draft.departs() else "ij", body, True)


def row_sum(draft: Draft) -> Lines:
    draft.calls = [Call(33, 290, 1, p=3)]
    draft.vector("y", "n")
    return _sum(draft, "i", "j", "y[i]", draft.matrix("a", "n", "m")("i", "j"))


def column_sum(draft: Draft) -> Lines:
    draft.calls = [Call(290, 65, 1, p=3)]
    draft.vector("y", "m")
    return _sum(draft, "j", "i", "y[j]", draft.matrix("a", "n", "m")("i", "j"))


OPERATIONS = [product, stencil, row_sum, column_sum]


def sources(seeds: Sequence[int]) -> list[Source]:
    return unit({seed: _program(seed) for seed in seeds}, "Containers.h")


def _program(seed: int) -> Lines:
    dice, operation = Dice(f"spelling {seed}"), OPERATIONS[seed % len(OPERATIONS)]
    draft = Draft(dice, "f32", "int", ["tight"], untidiness=0)
    if seed >= len(OPERATIONS):
        layouts = dice.sample(LAYOUTS + CONTAINERS, dice.choice([1, 1, 2]))
        draft = Draft(dice, "f32", dice.choice(COUNTERS), layouts, untidiness=0.3)
    return draft.program(seed, operation.__name__, operation(draft))
