"""Turns a seed into loops that tempt a compiler to a wrong answer.

A program is a few motifs in one nest, which use each other's values. It is called with
and without aliased arguments and repeated keys, and each call says whether it may
fall back: if its iterations collide, or for a cause that a motif names.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path

from model import MAY_BE_REFUSED, PARALLEL, Dice, Lines, Source, braced

from . import indices, places, rows, totals, updates
from .draft import Draft, When
from .nests import Frame, Level, Nest

Motif = Callable[[Draft, Nest, Level], None]

ANYWHERE: list[tuple[int, Motif]] = [
    (4, places.private),
    (4, places.aliased),
    (3, indices.overwrite),
    (3, indices.inherit),
    (1, indices.label),
    (2, indices.search),
    (2, updates.scatter),
    (3, updates.ordered_scatter),
    (2, updates.fetch),
    (2, updates.outcome),
    (2, updates.neighbours),
    (2, updates.summary),
    (3, totals.scalars),
    (1, totals.coupled),
    (2, totals.records),
    (1, totals.complexes),
    (2, totals.sequel),
    (3, rows.walk),
    (2, rows.sweep),
    (1, rows.rounded_index),
]
SIZES = [3, 4, 5, 7, 8, 13, 16, 23, 31, 33, 41, 64, 65, 90]
LARGE_SIZES = [*SIZES, 129, 257, 300, 1025]
# In steps of the innermost loops. The first suits an interpreter.
SMALL_WORK, LARGE_WORK = 8000, 1_000_000
MOST_CELLS = 100_000


def sources(seeds: Sequence[int]) -> list[Source]:
    folder = Path(__file__).parent.parent
    prelude = [(folder / name).read_text() for name in ("Harness.h", "Hazards.h")]
    plain, loops = ["#define PLAIN_UNIT", *prelude], [*prelude]
    for seed in seeds:
        caller, callee = _program(seed)
        plain += [f'#line 1 "caller{seed}.cpp"', *caller]
        loops += [f'#line 1 "seed{seed}.cpp"', *callee]
    cases = [f"{{{seed}, hazard{seed}::run}}," for seed in seeds]
    body = braced("const fuzz::Case programs[] =", cases, ";")
    body.append("return fuzz::main(programs, argc, argv);")
    plain += braced("int main(int argc, char **argv)", body)
    return [
        Source("plain", "\n".join([*plain, ""]), is_plain=True),
        Source("loops", "\n".join([*loops, ""])),
    ]


def _draft(dice: Dice) -> Draft:
    shape = dice.weighted(
        [(5, "flat"), (6, "grid"), (1, "cube"), (3, "triangle"), (1, "ragged")]
    )
    frame = Frame(
        shape,
        counter=dice.choice(["i32", "i32", "i32", "u32", "i64", "u64"]),
        is_transposed=dice.chance(0.35),
        is_inner_annotated=dice.chance(0.85),
        is_downward=dice.chance(0.1),
    )
    draft = Draft(dice, frame)
    if shape == "triangle":
        frame.start, frame.end = dice.choice(
            [("0", "r"), ("0", "r + 1"), ("r", "m"), ("r + 1", "m")]
        )
    elif shape == "ragged":
        lengths = draft.hold("fuzz::arrayBetween<I>(n, 0, m)")
        draft.before_call.append(f"{lengths}[n / 2] = m;")
        frame.end = f"{draft.bind('lengths', 'const I *', lengths)}[r]"
    if shape in ("grid", "ragged") and dice.chance(0.3):
        maker = "fuzz::permutation<i32>(n)"
        frame.row = f"{draft.input('chosen', 'i32', 'n', maker)}[r]"
    return draft


def _compose(draft: Draft) -> list[str]:
    """Returns the names of the motifs."""
    dice, frame = draft.dice, draft.frame
    choices = [*ANYWHERE]
    if frame.is_flat:
        choices.append((2, totals.running))
    else:
        choices += [(5, rows.between), (3, rows.passes)]
    if frame.shape == "triangle":
        choices.append((4, rows.mirror))
    draft.add_nest()
    names = []
    for _ in range(dice.weighted([(3, 1), (4, 2), (2, 3), (1, 4)])):
        motif, nest = dice.weighted(choices), dice.choice(draft.nests)
        around = 0 if frame.is_flat else 1
        level = dice.weighted(
            [(6, nest.cell), (2 * around, nest.head), (around, nest.tail)]
        )
        motif(draft, nest, level)
        names.append(motif.__name__)
    for nest in draft.nests:
        if not nest.cell.lines:
            nest.cell.produce(draft.value(nest.cell))
        for level in (nest.head, nest.cell, nest.tail):
            if level.products:
                out = draft.output("out", "u32", level.count)
                digest = " + ".join(
                    f"{2 * at + 1} * {value}" for at, value in enumerate(level.products)
                )
                level.lines.append(f"{out}[{level.id}] = {digest};")
    return names


def _size(draft: Draft, is_large: bool) -> tuple[int, int]:
    """The largest of a few that are within the limit."""
    limit = min((LARGE_WORK if is_large else SMALL_WORK) // draft.work, MOST_CELLS)
    sizes = [(3, 3)]
    for _ in range(20 if is_large else 6):
        n, m = draft.dice.choices(LARGE_SIZES if is_large else SIZES, k=2)
        m = {"triangle": n, "cube": m // 3 * 3}.get(draft.frame.shape, m)
        sizes += [(n, m)] * (n * m <= limit)
    return max(sizes, key=lambda size: size[0] * size[1])


def _calls(draft: Draft) -> Lines:
    """Those with an excuse come last, since a loop reports only one fall back."""
    both = When.ALIASED | When.REPEATED
    calls = []
    for when in (When.ALWAYS, When.ALIASED, When.REPEATED, both):
        if when not in draft.varies:
            continue
        is_excused = any(needed in when for needed in draft.excuses)
        flags = [When.ALIASED in when, When.REPEATED in when]
        for is_large in (False, True):
            n, m = _size(draft, is_large)
            label = f"{n} x {m}{', aliased' * flags[0]}{', repeats' * flags[1]}"
            begin = f'"{label}", {n * m * draft.work}, {int(is_excused)}, isAnnotated'
            once = f"once(isAnnotated, {n}, {m}, {int(flags[0])}, {int(flags[1])});"
            calls.append((is_excused, f"if (fuzz::beginCall({begin})) {once}"))
    return [line for _, line in sorted(calls, key=lambda call: call[0])]


def _program(seed: int) -> tuple[Lines, Lines]:
    """The caller with the sequential twin, and the annotated twin."""
    draft = _draft(Dice(f"hazard {seed}"))
    motifs = _compose(draft)
    draft.may_be_refused |= draft.has_running_total and draft.has_last_value
    signature = f"({', '.join(['I n', 'I m', *draft.parameters])})"
    loops = [line for nest in draft.nests for line in nest.text()]
    body = ["const I cells = n * m;", *draft.before_loops, *loops, *draft.after_loops]
    arguments = ", ".join(["n", "m", *draft.arguments])
    call = f"(isAnnotated ? annotated : sequential)({arguments});"
    shared = [f"using I = {draft.frame.counter};", *draft.declarations]
    caller = [
        *shared,
        f"void annotated{signature};",
        *braced(
            f"void sequential{signature}",
            [line for line in body if line.strip() != PARALLEL],
        ),
        *braced(
            "void once(bool isAnnotated, i64 n, i64 m,"
            " bool isAliased, bool hasRepeats)",
            ["const i64 cells = n * m;", *draft.before_call, call, *draft.after_call],
        ),
        *braced("void run(bool isAnnotated)", _calls(draft)),
    ]
    callee = [
        f"// {draft.frame.shape}: {', '.join(motifs)}",
        *[f"// seed {seed} {MAY_BE_REFUSED}"] * draft.may_be_refused,
        *shared,
        *braced(f"void annotated{signature}", body),
    ]
    namespace = f"namespace hazard{seed}"
    return braced(namespace, caller), braced(namespace, callee)
