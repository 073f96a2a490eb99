// RUN: %check %s --modes discrete,cpu --opt 0 --opt 2 --launches 12
// RUN: %check %s --modes discrete --launches 12 -- -DOLD_KERNEL

#include "Inputs/Ring.h"

static unsigned other[length];

int main() {
  unsigned *first = mapFields(true), *second = first + length;
  for (int step = 0; step < 4; ++step) {
    advance(first + length / 2);
    blur(other, second);
    first[100] += other[7];
    blur(other, second);
    printf("%u %u\n", other[100], first[9]);
  }
  // The parts that one loop uses do not meet.
  blur(first, second + length / 2, length / 2);
  print(second);
}
