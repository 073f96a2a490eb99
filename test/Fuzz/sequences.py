"""Turns a seed into a sequence of loops and host code, spread over three units.

The sequential twin lies wholly in the unit that plain Clang builds, so it owes nothing
to the instrumentation under test.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from blocks import steps
from model import PARALLEL, Dice, Lines, Source, braced
from places import Array, Place, Script, Unit

ARRAYS = [
    Array("global0"),
    Array("global1"),
    *(Array(f"s.vectors[{n}].data", vector=f"s.vectors[{n}]") for n in range(4)),
]
ROOT = "void run(State &s, i32 t)"
FUNCTION_HEAD = re.compile(r"(\w.*\)) \{")


def sources(seeds: Sequence[int]) -> list[Source]:
    """The plain unit is first, so the linker keeps its copies of inline functions."""
    scripts = {seed: _script(seed) for seed in seeds}
    prelude = _read("Harness.h") + _read("Sequence.h")
    loops = ['#line 1 "Loops.h"', *_read("Loops.h")]
    heads = [f"{found[1]};" for found in map(FUNCTION_HEAD.fullmatch, loops) if found]
    sequential_loops = [line for line in loops if line.strip() != PARALLEL]
    plain = [
        "#define PLAIN_UNIT",
        *prelude,
        *_twin("sequential", sequential_loops, scripts, list(Unit)),
        *_twin("annotated", heads, scripts, [Unit.PLAIN]),
        *_main(scripts),
    ]
    texts = {
        Unit.PLAIN: plain,
        Unit.HOST: prelude + _twin("annotated", heads, scripts, [Unit.HOST]),
        Unit.LOOPS: prelude + _twin("annotated", loops, scripts, [Unit.LOOPS]),
    }
    return [
        Source(unit.value, "\n".join([*lines, ""]), is_plain=unit is Unit.PLAIN)
        for unit, lines in texts.items()
    ]


def array_bytes(seed: int) -> int:
    return 4 * _length(Dice(seed))


def _read(name: str) -> Lines:
    return Path(__file__).with_name(name).read_text().splitlines()


def _length(dice: Dice) -> int:
    """Within the largest Block and `longestArray`."""
    return dice.weighted(
        [
            (3, dice.randint(100, 300)),
            (2, 1024),
            (4, dice.randint(300, 5000)),
            (1, dice.randint(33000, 40000)),
        ]
    )


def _script(seed: int) -> Script:
    dice = Dice(seed)
    script = Script(dice, _length(dice))
    unit = dice.weighted([(5, Unit.LOOPS), (1, Unit.HOST)])
    place = Place(script, unit, tuple(dice.sample(ARRAYS, len(ARRAYS))))
    body = [f"map({place.array()}, {script.length}, 1);"]
    body += steps(place, dice.randint(8, 20))
    script.declarations.append(f"{ROOT};")
    script.definitions[unit] += braced(ROOT, body)
    return script


def _twin(
    name: str, loops: Lines, scripts: Mapping[int, Script], units: Iterable[Unit]
) -> Lines:
    lines = [f"namespace {name} {{", *loops]
    for seed, script in scripts.items():
        lines += [
            f'#line 1 "seed{seed}.cpp"',
            f"namespace sequence{seed} {{",
            "using namespace fuzz;",
            *script.declarations,
            *(line for unit in units for line in script.definitions[unit]),
            "}",
        ]
    return [*lines, "}"]


def _main(scripts: Mapping[int, Script]) -> Lines:
    cases = [
        f"{{{seed}, [](bool isAnnotated) {{ fuzz::runSequence(isAnnotated"
        f" ? annotated::sequence{seed}::run : sequential::sequence{seed}::run,"
        f" {script.length}, {script.reads}); }}}},"
        for seed, script in scripts.items()
    ]
    body = [
        "setvbuf(stdout, nullptr, _IOLBF, 0);",
        *braced("const fuzz::Case programs[] =", cases, ";"),
        "return fuzz::main(programs, argc, argv);",
    ]
    return braced("int main(int argc, char **argv)", body)
