"""Turns a seed into a program: one function, written out with and without the
attribute."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from expressions import condition
from loops import loop
from memory import add_input, store
from model import (
    MARK_ITERATION,
    PARALLEL,
    UNOPTIMISED,
    Dice,
    Lines,
    Program,
    Scope,
    Slot,
    Source,
    braced,
)
from results import Reduction, shared_result
from statements import declare_helper, declare_variable, statements
from values import I32, I64, SCALARS, Value, convert, literal, unknown

HARNESS = Path(__file__).with_name("Harness.h")
MOST_SLOTS = 70000


def sources(seeds: Sequence[int]) -> list[Source]:
    """A file that checks these seeds. A seed's lines have the numbers that they have in
    a file of its own."""
    lines = HARNESS.read_text().splitlines()
    first_line = len(lines) + 3
    for seed in seeds:
        lines += ["", f'#line {first_line} "seed{seed}.cpp"', *_program(seed)]
    cases = ", ".join(f"{{{seed}, program{seed}::run}}" for seed in seeds)
    main = [
        f"const fuzz::Case programs[] = {{{cases}}};",
        "return fuzz::main(programs, argc, argv);",
    ]
    lines += ["", *braced("int main(int argc, char **argv)", main), ""]
    return [Source("loops", "\n".join(lines))]


def _program(seed: int) -> Lines:
    program = Program(Dice(seed))
    body = _nest(program)
    parameters, arguments = ", ".join(program.parameters), ", ".join(program.arguments)

    def twin(name: str, without: str) -> Lines:
        return braced(
            f"void Twins::{name}({parameters})",
            [line for line in body if line.strip() != without],
        )

    heads = [
        f"[[gnu::noinline]] void annotated({parameters});",
        f"{UNOPTIMISED} void sequential({parameters});",
    ]
    call = (
        f"(self.*(isAnnotated ? &Twins::annotated : &Twins::sequential))({arguments});"
    )
    return [
        f"namespace program{seed} {{",
        *program.declarations,
        *braced("struct Twins", program.members + heads, ";"),
        *twin("annotated", without=MARK_ITERATION),
        *twin("sequential", without=PARALLEL),
        *braced(
            f"{UNOPTIMISED} void run(bool isAnnotated)",
            ["Twins self;", *program.before_call, call, *program.after_call],
        ),
        "}",
    ]


def _nest(program: Program) -> Lines:
    """One nest with the host code around it. It stands alone, so a function may hold a
    sequence of them."""
    dice, scope = program.dice, Scope(program)
    for _ in range(dice.randint(0, 2)):
        type_ = dice.choice(SCALARS)
        scope.values.append(
            unknown(program.hidden("scalar", dice.number(type_), type_).text, type_)
        )
    scope.readers += [
        declare_helper(program) for _ in range(dice.weighted([(5, 0), (4, 1), (1, 2)]))
    ]
    nest = _level(scope, dice.weighted([(10, 1), (7, 2), (2, 3), (1, 4)]))
    lines = program.before_nest + nest + program.after_nest
    program.before_nest, program.after_nest = [], []
    return lines


def _level(
    outer: Scope, levels: int, accumulator: tuple[Reduction, str] | None = None
) -> Lines:
    """A loop with `levels - 1` more inside it. It may reduce into a variable of the
    enclosing iteration."""
    dice = outer.dice
    room = int((MOST_SLOTS // max(outer.slot.extent, 1)) ** (1 / levels))
    header = loop(outer, room)
    scope = outer.child()
    scope.axes, scope.slot = (*outer.axes, header.slot), _combine(outer, header.slot)
    scope.values += header.values + header.variables
    # What the enclosing iteration may assign is shared here, and no jump may leave this
    # loop.
    scope.variables, scope.exits, scope.effect = [*header.variables], [], _effect

    body = [*header.opening]
    if levels == 1:
        body += [MARK_ITERATION, *_work(scope, accumulator)]
    elif accumulator is None and dice.chance(0.5):
        body += _level(scope, levels - 1)
    else:
        body += _imperfect(scope, levels - 1, accumulator)
    is_parallel = not outer.axes or dice.chance(0.8)
    return [PARALLEL] * is_parallel + braced(header.header, body)


def _combine(outer: Scope, inner: Slot) -> Slot:
    if not outer.axes:
        return inner
    type_, extent = outer.dice.choice([I32, I64]), outer.slot.extent * inner.extent
    first, second = (
        (outer.slot, inner) if outer.dice.chance(0.8) else (inner, outer.slot)
    )
    # A constant 0 or 1 is a collision once the inner loop has a second iteration,
    # which the compiler takes for granted.
    number = outer.program.given if second.extent > 1 else outer.program.hidden
    pitch = number("pitch", max(second.extent, 1), type_)
    text = f"({convert(first.index, type_)} * {pitch} + {convert(second.index, type_)})"
    return Slot(Value(text, type_, 0, max(extent - 1, 0)), extent)


def _effect(scope: Scope) -> Lines:
    return store(scope) if scope.dice.chance(0.35) else shared_result(scope)


def _work(scope: Scope, accumulator: tuple[Reduction, str] | None) -> Lines:
    """Some bodies are one statement, since the compiler has special schedules for
    simple loops."""
    dice = scope.dice
    for _ in range(dice.randint(1, 3)):
        add_input(scope)
    lines = accumulator[0].update(scope, accumulator[1]) if accumulator else []
    if dice.chance(0.3):
        return lines or _effect(scope)
    for _ in range(dice.randint(1, 2)):
        lines += declare_variable(scope)
    # A `continue` that is always taken would leave nothing to launch, so an effect
    # comes first.
    if dice.chance(0.5):
        lines += _effect(scope)
        scope.exits.append("continue;")
    lines += statements(scope, dice.randint(1, 4), dice.randint(1, 3))
    for _ in range(dice.randint(0, 2)):
        lines += shared_result(scope)
    return lines + store(scope)


def _imperfect(
    scope: Scope, levels: int, accumulator: tuple[Reduction, str] | None
) -> Lines:
    dice = scope.dice
    add_input(scope)
    lines = accumulator[0].update(scope, accumulator[1]) if accumulator else []
    lines += declare_variable(scope) + statements(scope, dice.randint(0, 2), 1)
    if dice.chance(0.5):
        reduction, name = Reduction.any(dice), scope.program.name("partial")
        initial = literal(reduction.initial(dice), reduction.type)
        lines.append(f"{reduction.type} {name} = {initial};")
        lines += _level(scope, levels, (reduction, name))
        # A float sum may be exact and yet exceed what a variable is allowed to hold.
        scope.add_variable(unknown(scope.program.name("total"), I64))
        return [*lines, f"i64 {scope.variables[-1]} = {name};", *store(scope)]
    inner = _level(scope, levels)
    lines += braced(f"if ({condition(scope)})", inner) if dice.chance(0.25) else inner
    if dice.chance(0.2):
        lines += _level(scope, 1)
    return lines + (_effect(scope) if dice.chance(0.7) else [])
