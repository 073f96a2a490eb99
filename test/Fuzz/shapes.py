"""Turns a seed into a loop that has a tuned schedule, called at several sizes."""

from __future__ import annotations

from collections.abc import Sequence

from forms import FORMS
from model import PARALLEL, UNOPTIMISED, Dice, Lines, Source, braced, one_file
from shape import Shape


def sources(seeds: Sequence[int]) -> list[Source]:
    return [one_file("shape", "Shapes.h", seeds, _program)]


def _program(seed: int) -> Lines:
    """Seeds take the forms in turn, so that a short range has them all."""
    dice, form = Dice(seed), FORMS[seed % len(FORMS)]
    shape = Shape(dice)
    body = form(shape)
    parameters = [f"{shape.counter} {size}" for size in "nmk"]
    if shape.may_fix_k and dice.chance(0.2):
        fixed = dice.choice(shape.sizes)[2]
        shape.sizes = [(n, m, fixed) for n, m, _ in shape.sizes]
        parameters[2] = shape.counter
        body.insert(0, f"constexpr {shape.counter} k = {fixed};")
    parameters += [f"{type_} *{name}" for name, type_, _ in shape.arrays]
    signature = f"({', '.join(parameters)})"
    names = ", ".join(name for name, _, _ in shape.arrays)
    call = [
        "if (Call::isSkipped(n * (m + 1) * (k + 1))) return;",
        "Call call(n, m, k, isAligned);",
        *(f"{type_} *{name} = {value};" for name, type_, value in shape.arrays),
        f"opaque(isAnnotated ? {form.__name__} : sequential)(n, m, k, {names});",
    ]
    calls = [
        f"once(isAnnotated, {n}, {m}, {k}, {int(dice.chance(shape.alignment_odds))});"
        for n, m, k in shape.sizes
    ]
    return braced(
        f"namespace shape{seed}",
        [
            "using namespace fuzz;",
            f"using T = {shape.type}; using W = {shape.wide};",
            f"using I = {shape.counter}; using S = {shape.signed};",
            *braced(f"void {form.__name__}{signature}", body),
            *braced(
                f"[[clang::minsize]] void sequential{signature}",
                [line for line in body if line.strip() != PARALLEL],
            ),
            *braced(
                f"{UNOPTIMISED} void once(bool isAnnotated, i64 n, i64 m, i64 k,"
                " bool isAligned)",
                call,
            ),
            *braced(f"{UNOPTIMISED} void run(bool isAnnotated)", calls),
        ],
    )
