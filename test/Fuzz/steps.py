"""The steps of a sequence that hold no other steps."""

from __future__ import annotations

from collections.abc import Callable

from model import Lines, braced
from places import Place

Step = Callable[[Place], Lines]
"""Gives no lines where it is not possible."""

ROWS = 4
HEAPS = ["Heap::Malloc", "Heap::Malloc", "Heap::New", "Heap::Pages"]


def launch(place: Place) -> Lines:
    dice, count = place.dice, place.count()
    first, second = place.pair()
    out, in_ = place.part(first, count), place.part(second, count)
    index, size = place.part("s.index.data", count), place.number(count)
    stride = dice.choice([2, 3, 17, 300])
    statement, has_result = dice.weighted(
        [
            (2, (f"generate({out}, {size}, {place.key()})", False)),
            (6, (f"map({out}, {size}, {place.key()})", False)),
            (2, (f"copy({out}, {in_}, {size})", False)),
            (4, (f"stencil({out}, {in_}, {size})", False)),
            (2, (f"strided({out}, {size}, {stride}, {place.key()})", False)),
            (2, (f"conditional({out}, {in_}, {size})", False)),
            (2, (f"gather({out}, {second}, {index}, {size})", False)),
            (2, (f"scatter({first}, {in_}, {index}, {size})", False)),
            (2, (f"sum({in_}, {size})", True)),
            (1, (f"sumInto({place.part(first, 1)}, {in_}, {size})", False)),
            (2, (f"addAndMax({out}, {in_}, {size})", True)),
            (1, (f"asserting({out}, {index}, {size}, {place.length})", False)),
        ]
    )
    return [place.see(statement) if has_result else f"{statement};"]


def launch_within_array(place: Place) -> Lines:
    dice, array = place.dice, place.array()
    count = dice.randint(1, place.length // 2)
    gap = dice.choice([0, dice.randint(0, place.length - 2 * count)])
    start = place.part(array, 2 * count + gap)
    out, in_ = dice.sample([start, f"{start} + {count + gap}"], 2)
    return [
        f"{dice.choice(['copy', 'stencil', 'conditional'])}({out}, {in_}, {count});"
    ]


def launch_on_rows(place: Place) -> Lines:
    """Each row keeps to its own quarter of an array, so rows never overlap."""
    dice, pitch = place.dice, place.length // ROWS
    width = dice.choice([pitch, dice.randint(1, pitch)])
    call = f"mapRows(s.rows, {ROWS}, {width});"

    def point(row: int) -> str:
        return f"s.rows[{row}] = {place.array()} + {row * pitch};"

    lines = [*map(point, range(ROWS)), call]
    if dice.chance(0.6):
        lines += [point(dice.randrange(ROWS)), call]
    if dice.chance(0.3):
        lines += [f"swap(s.rows[0], s.rows[{ROWS - 1}]);", call]
    return lines


def change_index(place: Place) -> Lines:
    """A loop before and after the change asks the inspector the same question."""
    length, index, spare = place.length, "s.index.data", "s.spare.data"
    count = place.dice.choice([place.count(), place.dice.randint(1, 4)])
    first, second = place.pair()
    use = place.dice.choice(["gather", "scatter"])
    call = f"{use}({first}, {second}, {index}, {count});"
    used = place.dice.randrange(count)
    change = place.dice.choice(
        [
            [f"swap({index}[{used}], {index}[{place.offset()}]);"],
            [
                f"for (i32 i = 0; i < {length}; ++i)",
                f"  {index}[i] = {length - 1} - {index}[i];",
            ],
            [f"qsort({index}, {place.count()}, sizeof(u32), ascending);"],
            [
                f"gather({spare}, {index}, {index}, {length});",
                place.dice.choice(
                    [
                        "swap(s.index, s.spare);",
                        f"copy({index}, {spare}, {length});",
                        f"memcpy({index}, {spare}, {4 * length});",
                    ]
                ),
            ],
        ]
    )
    return [call, *change, call]


def read_element(place: Place) -> Lines:
    return [place.see(place.element())]


def write_element(place: Place) -> Lines:
    element = place.element()
    byte = f"reinterpret_cast<u8 *>(&{element})[{place.dice.randrange(4)}]"
    return [
        place.dice.choice(
            [
                f"{element} = {place.key()};",
                f"{element} += {place.element()};",
                f"{place.array()}[s.last % {place.length}] ^= 0x5a5a;",
                f"{byte} = 7;",
            ]
        )
    ]


def host_loop(place: Place) -> Lines:
    dice, count = place.dice, place.count()
    first, second = place.pair()
    out, in_ = place.part(first, count), place.part(second, count)
    size, width = place.number(count), dice.randint(1, min(count, 70))
    heads = dice.choice(
        [
            [f"for (i32 i = 0; i < {size}; ++i)"],
            [f"for (u64 i = 0; i != {size}; ++i)"],
            [f"for (i32 i = {size} - 1; i >= 0; --i)"],
            [f"for (i32 i = 0; i < {size}; i += {place.number(dice.randint(2, 9))})"],
            [f"for (i64 i = {size} - 1; i >= 0; i -= {dice.choice([2, 64, 300])})"],
            [
                f"for (i32 row = 0; row < {size} / {width}; ++row)",
                f"for (i32 i = row * {width}; i < row * {width} + {(width + 1) // 2};"
                " ++i)",
            ],
            [
                f"for (i32 column = 0; column < {width}; ++column)",
                f"for (i32 i = column; i < {size}; i += {width})",
            ],
        ]
    )
    body = dice.choice(
        [
            f"hash = hash * 31 + {in_}[i];",
            f"hash += {second}[s.index.data[i]];",
            f"{out}[i] = {place.key()} + i;",
            f"{out}[i] = 0;",
            f"{out}[i] = {in_}[i];",
            f"{out}[i] += {in_}[i] >> 3;",
            f"{out}[i] = hash += {out}[i];",
            f"{first}[s.index.data[i]] ^= i;",
            f"swap({out}[i], {in_}[i]);",
        ]
    )
    lines = dice.weighted(
        [
            (3, [body]),
            (1, braced(f"if ({in_}[i] & 4)", [body])),
            (1, [f"if ({in_}[i] % 61 == 7)", "  break;", body]),
        ]
    )
    for head in reversed(heads):
        lines = braced(head, lines)
    return braced("", ["u32 hash = 0;", *lines, place.see("hash")])


def bulk(place: Place) -> Lines:
    dice, count = place.dice, place.count()
    first, second = place.pair()
    out, in_ = place.part(first, count), place.part(second, count)
    size = place.number(4 * count - dice.choice([0, 0, 1, 3]))
    if dice.chance(0.15):
        return [place.see(f"memcmp({out}, {in_}, {size}) < 0")]
    return [
        dice.choice(
            [
                f"memcpy({out}, {in_}, {size});",
                f"memset({out}, {dice.randrange(256)}, {size});",
                f"memmove({out}, {place.part(first, count)}, {size});",
            ]
        )
    ]


def copy_struct(place: Place) -> Lines:
    count = place.dice.choice([2, 4, 20, 100])
    out, in_ = (f"blockAt<{count}>({place.part(a, count)})" for a in place.pair())
    return [
        f"{out} = {in_};" if place.dice.chance(0.5) else place.see(f"digest({in_})")
    ]


def library_call(place: Place) -> Lines:
    unseen, count = place.unseen(), min(place.count(), 2000)
    part = unseen.part(unseen.array(), count)
    if place.dice.chance(0.3):
        return [unseen.see(f"strnlen(reinterpret_cast<char *>({part}), {4 * count})")]
    return [
        place.dice.choice(
            [
                f"qsort({part}, {count}, sizeof(u32), ascending);",
                f'snprintf(reinterpret_cast<char *>({part}), 4, "%u", s.last % 999);',
            ]
        )
    ]


def print_or_time(place: Place) -> Lines:
    return place.dice.choice(
        [
            [f'printf("element %u\\n", {place.element()});'],
            ['fputs("step\\n", stderr);'],
            ["clock();"],
            braced("", ["timespec now;", "clock_gettime(CLOCK_MONOTONIC, &now);"]),
        ]
    )


def atomic(place: Place) -> Lines:
    element = place.element()
    return [
        place.see(
            place.dice.choice(
                [
                    f"__atomic_fetch_add(&{element}, 3, __ATOMIC_SEQ_CST)",
                    f"__atomic_load_n(&{element}, __ATOMIC_RELAXED)",
                    f"*static_cast<volatile u32 *>(&{element})",
                ]
            )
        )
    ]


def swap(place: Place) -> Lines:
    vectors = [array.vector for array in place.arrays if array.vector]
    variables = [array.pointer for array in place.arrays if array.is_variable]
    names = variables if len(variables) > 1 else vectors
    if len(names) < 2:
        return []
    return [f"swap({', '.join(place.dice.sample(names, 2))});"]


def define(place: Place, array: str) -> Lines:
    """Gives a value to each element of an array that has none."""
    length = place.length
    other = place.dice.choice([a.pointer for a in place.arrays if a.pointer != array])
    return place.dice.choice(
        [
            [f"generate({array}, {length}, {place.key()});"],
            [f"copy({array}, {other}, {length});"],
            [f"memcpy({array}, {other}, {4 * length});"],
            [f"memset({array}, 1, {4 * length});"],
            [f"for (i32 i = 0; i < {length}; ++i)", f"  {array}[i] = i * 7 + s.last;"],
        ]
    )


def reallocate(place: Place) -> Lines:
    """An equal size makes the allocator hand out the same address again."""
    dice, owned = place.dice, [array for array in place.arrays if array.vector]
    if not owned:
        return []
    array = dice.choice(owned)
    size = place.length + dice.choice([0, 0, 0, 5, place.length])
    lines = [f"map({array.pointer}, {place.length}, 1);"] * dice.randint(0, 1)
    if dice.chance(0.3):
        return [*lines, f"{array.vector}.resize({size});"]
    lines.append(f"{array.vector}.release();")
    if dice.chance(0.25):
        # Only the allocator writes these zeros.
        zeros = f"static_cast<u32 *>(calloc({size}, sizeof(u32)))"
        return [*lines, f"{array.vector} = {{{zeros}, {size}, Heap::Malloc}};"]
    lines.append(f"{array.vector}.allocate({size}, {dice.choice(HEAPS)});")
    return lines + define(place, array.pointer)


def leave(place: Place) -> Lines:
    exits = ["throw Stop();"] * place.may_throw
    exits += [f"longjmp({place.jump_buffer}, 1);"] * bool(place.jump_buffer)
    exits = exits or ["return;"] * (place.may_return and place.depth > 0)
    if not exits:
        return []
    return [f"if ({place.element()} % 4)", f"  {place.dice.choice(exits)}"]


SIMPLE_STEPS: list[tuple[int, Step]] = [
    (36, launch),
    (3, launch_within_array),
    (2, launch_on_rows),
    (3, change_index),
    (9, read_element),
    (8, write_element),
    (12, host_loop),
    (6, bulk),
    (4, copy_struct),
    (2, library_call),
    (3, print_or_time),
    (1, atomic),
    (5, swap),
    (5, reallocate),
    (1, leave),
]
