// 21 MB, at an odd size and alignment, go up and come down once.
// RUN: %check %s --modes discrete --opt 0 --opt 2 --launches 2 \
// RUN:   --max-bytes 42200000

#include "Inputs/Field.h"

constexpr int count = (5 << 20) + 12345;

static unsigned storage[count + 2];

int main() {
  for (int i = 0; i < count + 2; ++i)
    storage[i] = i * 2654435761U;
  advance(storage + 1, count);
  advance(storage + 1, count);
  print(storage, count + 2);
}
