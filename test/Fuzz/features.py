"""Turns a seed into a loop with a shared result that needs the order of its iterations,
an atomic, a way out or an exception, around calls that recurse, dispatch, allocate or
use the C library."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from model import PARALLEL, UNOPTIMISED, Dice, Lines, Source, braced, one_file


class Program:
    """All arithmetic is on u32, so that any order of a sum gives the same bits."""

    def __init__(self, seed: int) -> None:
        self.dice = Dice(seed)
        self.helpers: Lines = []
        self.setup: Lines = []
        self.checks: Lines = []
        self.parameters = ["i32 n", "const u32 *a", "const u32 *b", "u32 *out"]

    def number(self, low: int, high: int) -> int:
        return self.dice.choice(range(low, high + 1))

    def mix(self, *names: str, depth: int = 2) -> str:
        if depth == 0:
            return self.dice.choice(names)
        left = self.mix(*names, depth=depth - 1)
        if self.dice.chance(0.3):
            return (
                f"({left} {self.dice.choice(['>>', '*', '%'])} {self.number(2, 19)}u)"
            )
        return (
            f"({left} {self.dice.choice('+-^*|')} {self.mix(*names, depth=depth - 1)})"
        )

    def test(self, odds: int) -> str:
        name = self.dice.choice("ab")
        return f"({name}[i] + u32(i) * {self.number(1, 99)}u) % {odds}u == 0"

    def take(self, parameter: str, name: str, value: str) -> None:
        self.parameters.append(f"{parameter}{name}")
        self.setup.append(f"{parameter}{name} = {value};")

    def call(self) -> str:
        """Defines a function of one kind, and gives a call of it."""
        argument = self.mix("a[i]", "b[i]", "u32(i)", depth=1)
        return self.dice.choice(CALLS)(self, argument)

    def plain(self) -> str:
        return self.mix("a[i]", "b[i]", "u32(i)")


def _recursion(p: Program, x: str) -> str:
    second = p.dice.choice(["x", f"down(x >> 1, d / {p.number(5, 9)})", "up(x, d / 8)"])
    p.helpers += [
        "u32 down(u32 x, u32 d);",
        "u32 up(u32 x, u32 d) {",
        f"  return d ? down({p.mix('x', 'd')}, d - 1) + 1 : x; }}",
        f"u32 down(u32 x, u32 d) {{ if (d == 0) return {p.mix('x')};",
        f"  const u32 y = down({p.mix('x', 'd')}, d - 1), z = {second};",
        f"  return {p.mix('x', 'y', 'z')} + y; }}",
    ]
    return f"down({x}, b[i] % {p.number(2, 90 if second == 'x' else 14)}u)"


def _tree(p: Program, x: str) -> str:
    p.take("const Node *", "root", f"tree({p.number(1, 80)})")
    p.helpers += [
        "void walk(const Node *node, u32 x, u32 &sum) { if (!node) return;",
        f"  if ((x ^ node->value) % {p.number(2, 40)}u) walk(node->left, x + 1, sum);",
        f"  sum = {p.mix('sum', 'node->value', 'x')} + sum;",
        "  walk(node->right, x * 3, sum); }",
        "u32 total(const Node *root, u32 x) { u32 s = 1; walk(root, x, s); return s; }",
    ]
    return f"total(root, {x})"


def _virtual(p: Program, x: str) -> str:
    kinds = range(p.number(1, 4))
    p.helpers += ["struct Base { u32 k = 7; virtual u32 of(u32) const = 0; };"] + [
        f"struct Kind{kind} : Base {{ u32 own = {p.number(1, 99)}; u32 of(u32 x) const"
        f" override {{ return {p.mix('x', 'k', 'own')}; }} }} kind{kind};"
        for kind in kinds
    ]
    p.helpers.append(
        f"const Base *all[] = {{{', '.join(f'&kind{k}' for k in kinds)}}};"
    )
    p.take("const Base *const *", "objects", "opaque(+all)")
    return f"objects[a[i] % {len(kinds)}u]->of({x})"


def _pointer(p: Program, x: str) -> str:
    # The type is the seed's own, or each would see the targets of its whole batch.
    tags = ", ".join(p.dice.choice(["u32", "u64", "f32", "f64"]) for _ in range(4))
    p.helpers += [
        *(f"u32 f{k}(u32 x, {tags}) {{ return {p.mix('x')}; }}" for k in range(3)),
        f"using Function = u32 (*)(u32, {tags});",
        "Function functions[] = {f0, f1, f2};",
    ]
    return f"functions[b[i] % 3]({x}, 0, 0, 0, 0)"


def _scratch(p: Program, x: str) -> str:
    step = p.mix("x", "k")
    fill = f"for (u32 k = 0; k < size; ++k) v[k] = {step};"
    start, end = p.dice.choice(
        [
            (f"u32 v[size]; {fill}", ""),
            (f"u32 *v = new u32[size]; {fill}", "delete[] v;"),
            ("u32 *v = (u32 *)calloc(size, 4); v[x % size] = x;", "free(v);"),
            (
                f"Buffer all; for (u32 k = 0; k < size; ++k) all.push({step});"
                " u32 *v = all.items;",
                "",
            ),
        ]
    )
    p.helpers += [
        f"u32 scratch(u32 x, u32 size) {{ {start} u32 s = x;",
        "  for (u32 k = 0; k < size; k += 1 + size / 16) s += v[(s + k) % size];",
        f"  {end} return s; }}",
    ]
    return f"scratch({x}, 1 + b[i] % {p.dice.choice([3, 40, 300, 5000])}u)"


def _library(p: Program, x: str) -> str:
    p.take("const char *", "words", "text(60)")
    at = f"(words + {x} % 60)"
    p.helpers.append(
        "u32 draw(u32 x) { u16 state[3] = {u16(x), u16(x >> 16), 5};"
        " nrand48(state); return u32(jrand48(state)) + u32(erand48(state) * 64); }"
    )
    return p.dice.choice(
        [
            f"u32(strlen{at})",
            f"u32(strncmp({at}, words, 2) < 0)",
            f"u32(memcmp({at}, words + 3, 1) > 0)",
            f"u32(strchr({at}, 'a' + i % 26) != nullptr)",
            f"u32(toupper(*{at}) + !isalnum(*{at}) + !ispunct(*{at}))",
            f"draw({x})",
        ]
    )


CALLS: list[Callable[[Program, str], str]] = [
    _recursion,
    _tree,
    _virtual,
    _pointer,
    _scratch,
    _library,
]

Frame = tuple[str, Lines, str]
"""What comes before the loop, its body, and the value that the function returns."""


def _map(p: Program) -> Frame:
    return "u32 s = 0;", [f"out[i] += {p.call()};", f"s += {p.plain()};"], "s"


def _running(p: Program) -> Frame:
    x, modulus = p.plain(), p.dice.choice([7, 65521, 1000000007])
    step = p.dice.choice(
        [
            f"s = s * {p.mix('a[i]', '31u', depth=1)} + {x};",
            f"if ({p.test(9)}) s = 0; s += {x};",
            f"if ({p.test(5)}) s = {x};",
            f"s = {p.test(40)} ? {x} : max(s, b[i]);",
            f"s = {x} - (s << {p.number(0, 3)});",
            f"s = u32((u64(s) * {p.number(1, 300)} + {x}) % {modulus});",
            f"s += {x} % {modulus}u; if (s >= {modulus}u) s -= {modulus}u;",
            f"s = s * 3 + a[i]; t = t * 5 + s * {x};",
        ]
    )
    use = p.dice.choice(
        [
            "",
            "out[i] = s + t;",
            f"out[i] = s ^ {p.call()};",
            "if (s % 3 == 0) out[i] = u32(i);",
            "out[i] = b[s % u32(n)];",
        ]
    )
    return "u32 s = 3, t = 1;", p.dice.choice([[step, use], [use, step]]), "s ^ t"


def _best(p: Program) -> Frame:
    first, second = p.dice.choice("<>"), p.dice.choice(["<", ">", "<=", ">="])
    wins = p.dice.choice(
        [
            f"x {first} s || (x == s && y {second} t)",
            f"x != s ? x {first} s : y {second} t",
            f"at < 0 || x {first} s || (!(s {first} x) && y {second} t)",
        ]
    )
    guard = p.dice.choice(["", f"{p.test(3)} && "])
    body = [
        f"const u32 x = ({p.call()} + a[i] / 7) % 9, y = ({p.plain()} + b[i] / 7) % 5;",
        f"if ({guard}({wins})) s = x, t = y, at = i;",
    ]
    return "u32 s = 4, t = 2; i32 at = -1;", body, "s + 16 * t + 256 * u32(at)"


def _counter(p: Program) -> Frame:
    bins = p.dice.choice([1, 5, 300])
    p.take("u32 *", "next", f"allocate<u32>({bins})")
    p.take("u32 *", "slots", f"array<u32>({bins} * n)")
    p.setup.append(f"for (i32 k = 0; k < {bins}; ++k) next[k] = u32(k * n);")
    key = f"{p.plain()} % u32(bins)"
    p.take("i32 ", "bins", f"opaque({bins})")
    place = p.dice.choice(
        [f"next[{key}]++", f"__atomic_fetch_add(&next[{key}], 1, __ATOMIC_RELAXED)"]
    )
    use = p.dice.choice([f"slots[{place}] = u32(i);", f"out[i] = {place};"])
    p.checks.append(
        f'observeAll("next", next, {bins}), observeAll("slots", slots, {bins} * n);'
    )
    return "", [p.dice.choice(["", f"if ({p.test(2)}) "]) + use], "0"


def _filter(p: Program) -> Frame:
    return "u32 s = 0;", [f"out[s] = {p.plain()};", f"s += {p.test(3)};"], "s"


def _atomic(p: Program) -> Frame:
    type_ = p.dice.choice(["u8", "u16", "u32", "u64"])
    p.take(f"{type_} *", "cells", f"array<{type_}>(16)")
    p.checks.append('observeAll("cells", cells, 16);')
    step = p.dice.choice(
        [
            "for (auto old = __atomic_load_n(cell, __ATOMIC_RELAXED); old < x &&"
            " !__atomic_compare_exchange_n(cell, &old, x, true, 5, 5);) {}",
            "s += __sync_fetch_and_xor(cell, 1) & 1;",
            "s += __atomic_exchange_n(cell, 9, __ATOMIC_SEQ_CST) != 9;",
            "s += __sync_bool_compare_and_swap(cell, 0, 1);",
            f"__sync_fetch_and_{p.dice.choice(['add', 'sub', 'or', 'and'])}(cell, x);",
            "s += b[__sync_fetch_and_add(cell, 1) % u32(n)];",
        ]
    )
    cell = f"{type_} *cell = cells + {p.plain()} % 16;"
    return "u32 s = 0;", [cell, f"const auto x = {type_}({p.call()});", step], "s"


def _search(p: Program) -> Frame:
    leave = p.dice.choice(["break;", "return u32(i) + s;", "{ s ^= x; break; }"])
    test = f"if ((x + u32(i)) % {p.dice.choice([2, 50, 3000])}u == 0) {leave}"
    share = p.dice.choice(["", "s += x;", "s = max(s, a[i]);"])
    body = [
        f"const u32 x = {p.call()};",
        *p.dice.choice([[test, share], [share, test]]),
    ]
    return "u32 s = 0;", body, "s"


def _throw(p: Program) -> Frame:
    """The updates of later iterations are taken back."""
    body = [
        f"out[i] += {p.call()};",
        f"if ({p.test(p.dice.choice([20, 900]))}) throw out[i];",
    ]
    return "", body, "0"


FRAMES = [_map, _running, _best, _counter, _running, _filter, _atomic, _search, _throw]


def sources(seeds: Sequence[int]) -> list[Source]:
    return [one_file("feature", "Features.h", seeds, _program)]


def _program(seed: int) -> Lines:
    p = Program(seed)
    before, body, result = FRAMES[seed % len(FRAMES)](p)
    loop = [*braced("for (i32 i = 0; i < n; ++i)", body), f"return {result};"]
    signature = f"({', '.join(p.parameters)})"
    names = ", ".join(each.replace("*", " ").split()[-1] for each in p.parameters)
    run = [
        f"const i32 n = opaque({p.dice.choice([2, 17, 300, 1000, 5000])});",
        "const u32 *a = freeze(array<u32>(n), n), *b = array<u32>(n);",
        "u32 *out = array<u32>(n);",
        *p.setup,
        "hasIterations = true;",
        "const auto twin = opaque(isAnnotated ? parallel : sequential);",
        f'try {{ observe("result", twin({names})); }}',
        'catch (u32 thrown) { observe("thrown", thrown); }',
        'observeAll("out", out, n);',
        *p.checks,
    ]
    return braced(
        f"namespace feature{seed}",
        [
            "using namespace fuzz;",
            *p.helpers,
            *braced(f"u32 parallel{signature}", [before, PARALLEL, *loop]),
            *braced(f"[[clang::minsize]] u32 sequential{signature}", [before, *loop]),
            *braced(f"{UNOPTIMISED} void run(bool isAnnotated)", run),
        ],
    )
