"""Turns a seed into a nest in which only some loops have the attribute."""

from __future__ import annotations

from collections.abc import Sequence

from model import Dice, Lines, Source

from . import chains, sums
from .draft import COUNTERS, LAYOUTS, Draft, unit

# Seeds take the forms in turn, so that a short range has them all.
FORMS = [
    sums.product,
    chains.sheets,
    sums.totals,
    chains.phases,
    chains.scratch,
    sums.product,
    chains.frames,
    chains.sheets,
    chains.bumps,
    sums.stencil,
    chains.listed,
    chains.ring,
    chains.phases,
]


def sources(seeds: Sequence[int]) -> list[Source]:
    return unit({seed: _program(seed) for seed in seeds})


def _program(seed: int) -> Lines:
    """Only unsigned arithmetic stays exact along a chain."""
    dice, form = Dice(f"nest {seed}"), FORMS[seed % len(FORMS)]
    types = ["u32", "u32", "u64"]
    if form.__module__ == sums.__name__:
        types = ["f32", "f32", "f64", "i32", "u32", "u32"]
    draft = Draft(dice, dice.choice(types), dice.choice(COUNTERS), LAYOUTS)
    if dice.chance(0.6):
        draft.layouts = [dice.choice(LAYOUTS)]
    return draft.program(seed, form.__name__, form(draft))
