"""The steps of a sequence that hold other steps: scopes, loops, calls and threads."""

from __future__ import annotations

from dataclasses import replace

from model import Lines, braced
from places import Array, Place, Unit
from steps import HEAPS, SIMPLE_STEPS, Step, define, launch, leave, swap

DEEPEST = 3


def steps(place: Place, count: int) -> Lines:
    lines: Lines = []
    for _ in range(count):
        nests = place.depth < DEEPEST and place.dice.chance(0.3 - 0.05 * place.depth)
        step = place.dice.weighted(NESTING_STEPS if nests else SIMPLE_STEPS)
        lines += step(place) or launch(place)
    return lines


def _block(place: Place) -> Lines:
    return steps(replace(place, depth=place.depth + 1), place.dice.randint(1, 4))


def _time_loop(place: Place) -> Lines:
    count = place.dice.randint(2, 5)
    inner = replace(place, last_step=count - 1)
    body = (
        launch(inner) + _block(inner) + (swap(inner) if place.dice.chance(0.5) else [])
    )
    return braced(f"for (i32 t = 0; t < {place.number(count)}; ++t)", body)


def _branch(place: Place) -> Lines:
    taken = braced(f"if ({place.element()} & 2)", _block(place))
    return taken + (braced("else", _block(place)) if place.dice.chance(0.4) else [])


def _local_array(place: Place) -> Lines:
    """The array often dies with its only current copy on the device."""
    dice, name, length = place.dice, place.script.name("local"), place.length
    inner = place.with_arrays(Array(name, is_local=True))
    kind = dice.choice(["fixed", "fixed", "variable", "heap"])
    if kind == "fixed":
        lines = [f"u32 {name}[{length}];"]
    elif kind == "variable":
        lines = [f"u32 {name}s[s.zero + {length}], *const {name} = {name}s;"]
    else:
        inner = replace(inner, jump_buffer="")
        lines = [
            f"Vector {name}s;",
            f"{name}s.allocate({length}, {dice.choice(HEAPS)});",
            f"const Finally {name}Guard{{[&] {{ {name}s.release(); }}}};",
            f"u32 *const {name} = {name}s.data;",
        ]
    lines += define(inner, name) + _block(inner)
    lines += [place.see(f"sum({name}, {length})")] * dice.randint(0, 1)
    lines += [f"map({name}, {length}, 1);"] * dice.randint(0, 1)
    return braced("", lines)


def _pointers(place: Place) -> Lines:
    free = [array for array in place.arrays if not array.is_pinned]
    hidden = tuple(place.dice.sample(free, 2))
    names = [place.script.name("pointer") for _ in hidden]
    inner = place.with_arrays(
        *(Array(name, is_local=True, is_variable=True) for name in names),
        without=hidden,
    )
    lines = [f"u32 *{n} = {a.pointer};" for n, a in zip(names, hidden, strict=True)]
    return braced("", lines + _time_loop(inner))


def _region(place: Place) -> Lines:
    free = [array for array in place.arrays if not array.is_pinned]
    if place.unit is Unit.PLAIN or len(free) < 4:
        return []
    named = tuple(place.dice.sample(free, place.dice.randint(1, 2)))
    inner = replace(place, jump_buffer="").with_arrays(
        *(Array(a.pointer, is_local=a.is_local, is_pinned=True) for a in named),
        without=named,
    )
    views = ", ".join(f"View{{{a.pointer}, {place.length}}}" for a in named)
    opaque = _call(inner.unseen(), Unit.PLAIN)
    body = launch(inner) + _block(inner) + opaque + _block(inner)
    return braced("", [f"DATA_REGION({views});", *body])


class Callee:
    """A function that sees the caller's arrays, the local ones as parameters."""

    def __init__(self, caller: Place, unit: Unit, is_indirect: bool = False) -> None:
        if is_indirect or unit is not caller.unit:
            caller = caller.unseen()
        names = [array.pointer for array in caller.arrays if array.is_local]
        pointer = caller.dice.choice(["u32 *", "u32 *__restrict "])
        self.name = caller.script.name("function")
        self.parameters = ", ".join(
            ["State &s", "i32 t", *(pointer + n for n in names)]
        )
        self.arguments = ", ".join(["s", "t", *names])
        self.call = f"{self.name}({self.arguments});"
        arrays = tuple(replace(array, is_variable=False) for array in caller.arrays)
        self.place = replace(caller, unit=unit, arrays=arrays, may_return=True)

    def define(self, body: Lines, specifiers: str = "") -> None:
        script, head = self.place.script, f"void {self.name}({self.parameters})"
        if "static" not in specifiers:
            script.declarations.append(f"{head};")
        script.definitions[self.place.unit] += braced(specifiers + head, body)


def _any_unit(place: Place) -> Unit:
    return place.dice.weighted([(3, Unit.LOOPS), (2, Unit.HOST), (2, Unit.PLAIN)])


def _call(place: Place, unit: Unit) -> Lines:
    callee = Callee(place, unit)
    specifiers = ["", "[[gnu::noinline]] "]
    if unit is place.unit:
        specifiers += [
            "static inline ",
            "[[gnu::noinline]] static ",
            "[[gnu::always_inline]] static inline ",
        ]
    callee.define(_block(callee.place), place.dice.choice(specifiers))
    return [callee.call]


def _direct_call(place: Place) -> Lines:
    return _call(place, place.unit if place.dice.chance(0.4) else _any_unit(place))


def _shared_inline_call(place: Place) -> Lines:
    """Every unit has a copy of the callee, and the linker keeps plain Clang's."""
    callee = Callee(place, Unit.PLAIN)
    body = steps(replace(callee.place, depth=DEEPEST), place.dice.randint(1, 4))
    place.script.declarations += braced(
        f"[[gnu::noinline, gnu::used]] inline void {callee.name}({callee.parameters})",
        body,
    )
    return [callee.call]


def _pointer_call(place: Place) -> Lines:
    callee = Callee(place, _any_unit(place), is_indirect=True)
    callee.define(_block(callee.place))
    return [f"s.hide({callee.name})({callee.arguments});"]


def _virtual_call(place: Place) -> Lines:
    callee = Callee(place, _any_unit(place), is_indirect=True)
    script, method = place.script, f"run({callee.parameters})"
    base, derived = script.name("Base"), script.name("Derived")
    script.declarations += [
        f"struct {base} {{ virtual void {method} = 0; }};",
        f"struct {derived} : {base} {{ void {method} override; }};",
    ]
    definition = braced(f"void {derived}::{method}", _block(callee.place))
    script.definitions[callee.place.unit] += definition
    return braced(
        "", [f"{derived} object;", f"s.hide<{base}>(&object)->run({callee.arguments});"]
    )


def _tail_call(place: Place) -> Lines:
    first = Callee(place.unseen(), _any_unit(place))
    second = Callee(first.place, _any_unit(place))
    second.define(_block(second.place), "[[gnu::noinline]] ")
    attribute = place.dice.choice(["", "[[clang::musttail]] "])
    body = [*_block(first.place), f"{attribute}return {second.call}"]
    first.define(body, "[[gnu::noinline]] ")
    return [first.call]


def _recursion(place: Place) -> Lines:
    """The time step counts the levels down."""
    callee, levels = Callee(place, _any_unit(place)), place.dice.randint(1, 3)
    inner = replace(callee.place, last_step=levels)
    again = callee.call.replace("(s, t", "(s, t - 1")
    after = _block(inner) if place.dice.chance(0.6) else []
    callee.define([*_block(inner), "if (t > 0)", f"  {again}", *after])
    return [callee.call.replace("(s, t", f"(s, {place.number(levels)}")]


def _lambda(place: Place) -> Lines:
    attribute = place.dice.choice(["", " __attribute__((noinline))"])
    return braced(f"[&](){attribute}", _block(replace(place, may_return=True)), "();")


def _leaving_call(place: Place) -> Lines:
    callee = Callee(place, _any_unit(place))
    callee.define(_block(callee.place) + launch(callee.place) + leave(callee.place))
    return [callee.call]


def _try(place: Place) -> Lines:
    inner = replace(place, may_throw=True, jump_buffer="")
    body = launch(inner) + _leaving_call(inner) + _block(inner)
    handler = _block(replace(place, jump_buffer=""))
    return braced("try", body) + braced("catch (const Stop &)", handler)


def _destructor(place: Place) -> Lines:
    guard = braced(
        f"const Finally {place.script.name('guard')}{{[&]", _block(place.sealed()), "};"
    )
    inner = replace(place, jump_buffer="")
    return braced("", guard + _block(inner) + leave(inner))


def _setjmp(place: Place) -> Lines:
    """A function of its own has no variable that the jump leaves indeterminate."""
    callee, buffer = Callee(place, _any_unit(place)), place.script.name("jump")
    place.script.declarations.append(f"inline jmp_buf {buffer};")
    inner = replace(callee.place, jump_buffer=buffer, may_throw=False)
    body = braced(f"if (!setjmp({buffer}))", launch(inner) + _leaving_call(inner))
    callee.define(body + _block(callee.place), "[[gnu::noinline]] ")
    return [callee.call]


def _thread(place: Place) -> Lines:
    work = _block(place.unseen().sealed())
    if place.dice.chance(0.4):
        return braced("onThread([&]", work, ");")
    name, signal = (
        place.script.name("worker"),
        place.dice.choice(["Atomic", "Semaphore"]),
    )
    worker = braced(f"Worker {name}(Signal::{signal}, [&]", work, ");")
    before = _block(place.sealed()) + launch(place)
    return braced("", [*worker, *before, f"{name}.runAndJoin();"])


NESTING_STEPS: list[tuple[int, Step]] = [
    (8, _time_loop),
    (2, _branch),
    (6, _local_array),
    (3, _pointers),
    (3, _region),
    (8, _direct_call),
    (2, _shared_inline_call),
    (2, _pointer_call),
    (2, _virtual_call),
    (2, _tail_call),
    (2, _recursion),
    (2, _lambda),
    (3, _try),
    (1, _destructor),
    (2, _setjmp),
    (2, _thread),
]
