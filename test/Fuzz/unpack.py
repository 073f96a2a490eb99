#!/usr/bin/env python3
"""Print a program that sums over random formats of packed blocks, for check.py.

Each format has its own layout, and unpacks an element by random shifts and masks. All
numbers are whole, so that sums are exact in any order.
"""

import argparse
import random

PROGRAM = """#include "Data.h"

#include <cstddef>

using std::size_t;

inline int level(int nibble) {
  static constexpr signed char table[16] = {-9, 4, 0, 7, -2, 1, 8, -5,
                                            3, -7, 6, 2, -1, 5, -3, 9};
  return table[nibble];
}

template <typename Block>
float at(const Block *row, size_t i) {
  return row[i / Block::size].get(i % Block::size);
}

/// Rows start `skip` bytes off their alignment, and at element `first`.
template <typename Block>
[[gnu::noinline]] void sum(size_t rows, size_t first, size_t count, int skip) {
  const size_t blocks = (first + count) / Block::size + 1;
  const auto *w = reinterpret_cast<const Block *>(
      numbers<unsigned char>(rows * blocks * sizeof(Block), 0, 255) + skip);
  const float *x = numbers<float>(first + count, -3, 3);
  float *y = numbers<float>(rows, 1, 9);
  [[tornado::parallel]] for (size_t r = 0; r < rows; ++r) {
    float total = 0;
    for (size_t i = first; i < first + count; ++i)
      total += at(w + r * blocks, i) * x[i];
    y[r] = total;
  }
  print("sum", y, rows);
}

/// Sums each group in integers. The other factor is a `Byte` less `Offset`.
template <typename Block, typename Byte, int Offset>
[[gnu::noinline]] void dot(size_t rows, size_t count, int skip, int shift) {
  constexpr size_t size = Block::groupSize;
  const size_t blocks = count / Block::size + 1;
  const auto *w = reinterpret_cast<const Block *>(
      numbers<unsigned char>(rows * blocks * sizeof(Block), 0, 255) + skip);
  const Byte *x = numbers<Byte>(count, 0, 255) + shift;
  long *y = numbers<long>(rows, 1, 9);
  [[tornado::parallel]] for (size_t r = 0; r < rows; ++r) {
    long total = 0;
    for (size_t group = 0; group < count / size; ++group) {
      const size_t first = group * size;
      const Block &block = w[r * blocks + first / Block::size];
      int products = 0, factors = 0;
      for (size_t i = 0; i < size; ++i) {
        products += block.whole(first % Block::size + i) * (x[first + i] - Offset);
        factors += x[first + i];
      }
      total += long{block.head[0]} * products - block.head[1] * factors;
    }
    y[r] = total;
  }
  print("dot", y, rows);
}

template <typename Block>
[[gnu::noinline]] void multiply(size_t n, size_t rows, size_t count, int skip) {
  const size_t blocks = count / Block::size + 1;
  const auto *w = reinterpret_cast<const Block *>(
      numbers<unsigned char>(rows * blocks * sizeof(Block), 0, 255) + skip);
  const _Float16 *x = numbers<_Float16>(n * count, -3, 3);
  float *y = numbers<float>(n * rows, 1, 9);
  [[tornado::parallel]] for (size_t t = 0; t < n; ++t)
    for (size_t r = 0; r < rows; ++r) {
      float total = 0;
      for (size_t i = 0; i < count; ++i)
        total += float(_Float16(at(w + r * blocks, i))) * float(x[t * count + i]);
      y[t * rows + r] = total;
    }
  print("product", y, n * rows);
}
"""


def field(dice: random.Random, size: int) -> str:
    """Some bits of an element, below 256."""
    stretch = dice.choice([each for each in (8, 16, 32, 64) if each <= size])
    bits = dice.choice([1, 2, 4, 4, 8])
    index = f"i / {stretch * 8 // bits} * {stretch} + i % {stretch}"
    shift = dice.choice([f"i / {stretch} % {8 // bits} * {bits}"] * 4 + ["3", "i % 3"])
    mask = dice.choice([(1 << bits) - 1] * 3 + [dice.randrange(256)])
    return f"({dice.choice('ab')}[{index}] >> ({shift}) & {mask})"


def element(dice: random.Random, size: int) -> str:
    first, second = field(dice, size), field(dice, size)
    return dice.choice(
        [
            first,
            f"({first} - {dice.randrange(200)})",
            f"({first} {dice.choice('|+^')} ({second} << {dice.randrange(4)}))",
            f"((({first} | {second} << 4) & 255) - 32)",
            f"(({first} << {dice.randrange(8)} & 255) >> {dice.randrange(4)})",
            f"level({first} & 15)",
            f"static_cast<signed char>({first})",
            "static_cast<signed char>(a[i])",
            "(static_cast<signed char>(a[i]) >> 4)",
        ]
    )


def block(dice: random.Random, name: str) -> str:
    size = dice.choice([16, 32, 32, 64, 256])
    group = dice.choice([each for each in (8, 16, 32) if each <= size])
    scale = dice.choice(
        [
            "(head[0] & 3)",
            f"(head[i / {group} % 2] & 3)",
            f"(i / {group} % 4 < 2 ? head[0] & 3 : head[1] >> 6)",
        ]
    )
    return f"""struct {name} {{
  static constexpr size_t size = {size}, groupSize = {group};
  unsigned char head[{dice.choice([2, 2, 3, 4, 8, 16, 16])}], a[size], b[size];
  int whole(size_t i) const {{ return {element(dice, size)}; }}
  float get(size_t i) const {{
    return float({scale}) * whole(i) - float(head[1] & 7) * 2;
  }}
}};"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=int, help="seed")
    parser.add_argument("count", type=int)
    kinds = parser.add_mutually_exclusive_group()
    kinds.add_argument("--products", action="store_true", help="of halves")
    kinds.add_argument("--bytes", action="store_true", help="sums in integers")
    options = parser.parse_args()
    print(PROGRAM)
    calls = []
    for seed in range(options.first, options.first + options.count):
        dice, name = random.Random(seed), f"Block{seed}"
        print(block(dice, name))
        byte = dice.choice(["signed char, 0", "unsigned char, 0", "unsigned char, 128"])
        for skip in (0, 2, 1):
            count = dice.choice([256, 263, 336])
            sizes = f"{dice.randrange(17, 24)}, {dice.choice([0, 0, 16, 5])}"
            if options.products:
                calls.append(f"multiply<{name}>(17, 21, {count} + zero, {skip});")
            elif options.bytes:
                rows, shift = dice.randrange(17, 24), dice.choice([0, 0, 0, 4, 1])
                sizes = f"{rows}, {count * 4} + zero, {skip}, {shift}"
                calls.append(f"dot<{name}, {byte}>({sizes});")
            else:
                calls.append(f"sum<{name}>({sizes} + zero, {count} + zero, {skip});")
    print("int main() {\n  volatile size_t zero = 0;", *calls, sep="\n  ", end="\n}\n")


if __name__ == "__main__":
    main()
