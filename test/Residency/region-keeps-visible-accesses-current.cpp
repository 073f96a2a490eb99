// The promise is about unknown code, and says nothing of these accesses.
// RUN: %check %s --modes discrete --opt 0 --opt 2 --launches 4 \
// RUN:   -- %runtime

#include "Inputs/Field.h"

#include <tornado/DataRegion.h>

static unsigned field[length];

int main() {
  const tornado::DataRegion region(field);
  advance(field);
  printf("%u\n", field[1000]++);
  advance(field);
  printf("%u\n", __atomic_fetch_add(&field[2000], 1, __ATOMIC_RELAXED));
  advance(field);
  printf("%u\n", *static_cast<volatile unsigned *>(&field[3000]));
  advance(field);
  print(field);
}
