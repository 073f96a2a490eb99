"""Random statements that end after a few steps: local data, control flow, helpers and
lambdas."""

from __future__ import annotations

from collections.abc import Callable

from expressions import condition, digest, expression, whole
from model import Lines, Program, Scope, braced
from records import declare_record, members_of
from values import (
    BOOL,
    I32,
    INTEGERS,
    SCALARS,
    Scalar,
    Value,
    assignable,
    below,
    convert,
    promoted,
    unknown,
    within,
)

MOST_TURNS = 5


def statements(scope: Scope, count: int, depth: int) -> Lines:
    """`depth` limits further nesting. What the statements declare is added to the
    scope."""
    lines: Lines = []
    for _ in range(count):
        nests, can_exit = depth > 0, bool(scope.exits or scope.return_type)
        form = scope.dice.weighted(
            [
                (12 * bool(scope.variables), _assignment),
                (2, _declaration),
                (5 * can_exit, _early_exit),
                (3 * bool(scope.effect), _effect),
                (5 * nests, _if),
                (3 * nests, _for),
                (2 * nests, _while),
                (2 * nests, _do),
                (3 * nests, _switch),
                (2 * nests, _goto_forward),
                (1 * nests, _goto_backward),
                (1 * nests, _goto_into_loop),
                (2 * nests, _local_array),
                (2 * nests, _local_record),
                (2 * nests, _lambda),
                (2 * nests * bool(scope.variables), _call_by_reference),
            ]
        )
        lines += form(scope, depth - 1)
    return lines


def declare_variable(scope: Scope) -> Lines:
    name, type_ = scope.program.name("v"), scope.dice.choice(SCALARS)
    line = f"{type_} {name} = {assignable(expression(scope), type_)};"
    scope.add_variable(unknown(name, type_))
    return [line]


def declare_helper(program: Program) -> Callable[[Scope], Value]:
    """Declares a function without side effects, and returns a maker of calls to it."""
    dice, name = program.dice, program.name("helper")
    scope, result = Scope(program), dice.choice(SCALARS)
    types = [dice.choice(SCALARS) for _ in range(dice.randint(1, 3))]
    parameters, body = _function_body(scope, types, result, 2)
    prefix = dice.choice(["", "static ", "inline ", "[[gnu::noinline]] "])
    program.declarations += braced(f"{prefix}{result} {name}({parameters})", body)
    return _caller(name, types, result)


def _function_body(
    scope: Scope, types: list[Scalar], result: Scalar, depth: int
) -> tuple[str, Lines]:
    parameters = [unknown(scope.program.name("p"), type_) for type_ in types]
    for parameter in parameters:
        scope.add_variable(parameter)
    scope.return_type = result
    body = statements(scope, scope.dice.randint(1, 3), depth)
    body.append(f"return {assignable(digest(scope), result)};")
    return ", ".join(f"{parameter.type} {parameter}" for parameter in parameters), body


def _caller(name: str, types: list[Scalar], result: Scalar) -> Callable[[Scope], Value]:
    def call(scope: Scope) -> Value:
        arguments = [assignable(expression(scope, 0), type_).text for type_ in types]
        return unknown(f"{name}({', '.join(arguments)})", result)

    return call


def _block(scope: Scope, depth: int) -> Lines:
    return statements(scope.child(), scope.dice.randint(1, 2), depth)


def _repeated(scope: Scope) -> Scope:
    inner = scope.child()
    inner.repeats *= MOST_TURNS
    return inner


def _loop_scope(scope: Scope) -> Scope:
    inner = _repeated(scope)
    inner.exits += ["break;", "continue;"]
    return inner


def _declaration(scope: Scope, _depth: int) -> Lines:
    return declare_variable(scope)


def _effect(scope: Scope, _depth: int) -> Lines:
    return scope.effect(scope) if scope.effect else []


def _assignment(scope: Scope, _depth: int) -> Lines:
    dice = scope.dice
    target = dice.choice(scope.variables)
    if target.type.is_float or target.type == BOOL or dice.chance(0.4):
        return [f"{target} = {assignable(expression(scope), target.type)};"]
    if not promoted(target.type).is_signed:
        operator = dice.choice("+-*^")
        return [f"{target} {operator}= {convert(expression(scope), target.type)};"]
    if target.type.bits < 32:
        return [f"{target} {dice.choice('+-*^')}= {within(whole(scope), 999)};"]
    return [f"{target} {dice.choice('^^^|&')}= {whole(scope, 2)};"]


def _early_exit(scope: Scope, _depth: int) -> Lines:
    exits = [*scope.exits]
    if scope.return_type:
        exits.append(f"return {assignable(expression(scope, 1), scope.return_type)};")
    return braced(
        f"if ({condition(scope)})",
        [
            *statements(scope.child(), scope.dice.randint(0, 1), 0),
            scope.dice.choice(exits),
        ],
    )


def _if(scope: Scope, depth: int) -> Lines:
    lines = braced(f"if ({condition(scope)})", _block(scope, depth))
    if scope.dice.chance(0.2):
        lines += braced(f"else if ({condition(scope)})", _block(scope, depth))
    if scope.dice.chance(0.5):
        lines += braced("else", _block(scope, depth))
    return lines


def _for(scope: Scope, depth: int) -> Lines:
    name, type_ = scope.program.name("k"), scope.dice.choice(INTEGERS)
    turns = scope.dice.choice(
        [
            str(scope.dice.randint(1, MOST_TURNS)),
            below(whole(scope), MOST_TURNS + 1).text,
        ]
    )
    inner = _loop_scope(scope)
    inner.values.append(Value(name, type_, 0, MOST_TURNS))
    head = scope.dice.choice(
        [
            f"{name} = 0; {name} < {turns}; ++{name}",
            f"{name} = {turns}; {name} > 0; --{name}",
        ]
    )
    return braced(f"for ({type_} {head})", _block(inner, depth))


def _while(scope: Scope, depth: int) -> Lines:
    fuel, body = scope.program.name("fuel"), _block(_loop_scope(scope), depth)
    if scope.dice.chance(0.5):
        loop = braced(f"while ({condition(scope)} && {fuel}-- > 0)", body)
    else:
        loop = braced("while (true)", [f"if ({fuel}-- == 0) break;", *body])
    return [f"int {fuel} = {MOST_TURNS};", *loop]


def _do(scope: Scope, depth: int) -> Lines:
    fuel, body = scope.program.name("fuel"), _block(_loop_scope(scope), depth)
    return [
        f"int {fuel} = {MOST_TURNS};",
        *braced("do", body, f" while (--{fuel} > 0 && {condition(scope)});"),
    ]


def _switch(scope: Scope, depth: int) -> Lines:
    dice, inner = scope.dice, scope.child()
    inner.exits.append("break;")
    labels = [f"case {number}:" for number in dice.sample(range(7), dice.randint(2, 4))]
    if dice.chance(0.6):
        labels[dice.randrange(len(labels))] = "default:"
    body: Lines = []
    for label in labels:
        body += braced(
            label, statements(inner.child(), 1, depth) + ["break;"] * dice.chance(0.6)
        )
    return braced(f"switch (+{below(whole(scope), 7)})", body)


def _goto_forward(scope: Scope, depth: int) -> Lines:
    label, inner = scope.program.name("skip"), scope.child()
    inner.exits += [f"goto {label};"] * 3
    body = statements(inner, 1, depth + 1)
    body += [f"if ({condition(inner)}) goto {label};", *statements(inner, 1, depth)]
    return [*braced("", body), f"{label}:;"]


def _goto_backward(scope: Scope, depth: int) -> Lines:
    label, fuel = scope.program.name("again"), scope.program.name("fuel")
    return [
        f"int {fuel} = {MOST_TURNS};",
        *braced(f"{label}:", _block(_repeated(scope), depth)),
        f"if (--{fuel} > 0 && {condition(scope)}) goto {label};",
    ]


def _goto_into_loop(scope: Scope, depth: int) -> Lines:
    """A loop with two entries, which no structured statement can express."""
    label, fuel, inner = (
        scope.program.name("middle"),
        scope.program.name("fuel"),
        _loop_scope(scope),
    )
    body = braced("", _block(inner, depth)) + braced(f"{label}:", _block(inner, depth))
    return [
        f"int {fuel} = {MOST_TURNS};",
        f"if ({condition(scope)}) goto {label};",
        *braced(f"while (--{fuel} > 0)", body),
    ]


def _local_array(scope: Scope, _depth: int) -> Lines:
    dice = scope.dice
    name, type_, size = (
        scope.program.name("local"),
        dice.choice(SCALARS),
        dice.randint(2, 9),
    )
    initial = ", ".join(
        convert(expression(scope, 1), type_).text
        for _ in range(dice.randint(0, min(size, 3)))
    )
    index = below(whole(scope), size)
    lines = [
        f"{type_} {name}[{size}] = {{{initial}}};",
        f"{name}[{index}] = {assignable(expression(scope), type_)};",
    ]
    scope.readers.append(
        lambda at: unknown(f"{name}[{below(whole(at, 0), size)}]", type_)
    )
    scope.add_variable(unknown(f"{name}[{dice.randrange(size)}]", type_))
    return lines


def _local_record(scope: Scope, _depth: int) -> Lines:
    record, name = declare_record(scope.program), scope.program.name("record")
    lines = [f"{record} {name}{{}};"]
    lines += [
        f"{member} = {assignable(expression(scope, 1), member.type)};"
        for member in members_of(record, name)
    ]
    if scope.dice.chance(0.5):
        original, name = name, scope.program.name("copy")
        lines.append(
            f"{record} {name} = {condition(scope)} ? {original} : {record}{{}};"
        )
    for member in scope.dice.sample(members_of(record, name), 2):
        scope.add_variable(member)
    return lines


def _lambda(scope: Scope, depth: int) -> Lines:
    dice, name = scope.dice, scope.program.name("lambda")
    inner = Scope(scope.program, values=[*scope.values])
    types, result = [dice.choice(SCALARS)], dice.choice(SCALARS)
    parameters, body = _function_body(inner, types, result, depth)
    call = _caller(name, types, result)
    lines = braced(
        f"auto {name} = [{dice.choice(['&', '&', '='])}]({parameters}) -> {result}",
        body,
        ";",
    )
    first = unknown(scope.program.name("v"), result)
    lines.append(f"{result} {first} = {call(scope)};")
    scope.readers.append(call)
    scope.add_variable(first)
    return lines


def _call_by_reference(scope: Scope, depth: int) -> Lines:
    """Goes through a copy, since the variable may be a bit-field."""
    program, target = scope.program, scope.dice.choice(scope.variables)
    name, copy = program.name("change"), program.name("v")
    sigil, use, argument = scope.dice.choice(
        [("&", "target", copy), ("*", "(*target)", f"&{copy}")]
    )
    inner = Scope(program, values=[unknown("by", I32)], exits=["return;"])
    inner.add_variable(unknown(use, target.type))
    body = statements(inner, 2, depth)
    program.declarations += braced(
        f"void {name}({target.type} {sigil}target, i32 by)", body
    )
    return [
        f"{target.type} {copy} = {target};",
        f"{name}({argument}, {whole(scope)});",
        f"{target} = {copy};",
    ]
