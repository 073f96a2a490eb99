// The host needs the sum at each step, and never the field.
// RUN: %check %s --modes discrete --opt 0 --opt 2 --launches 100 \
// RUN:   --max-bytes 560000

#include "Inputs/Field.h"

static unsigned field[length];

int main() {
  for (int step = 0; step < steps; ++step) {
    advance(field);
    unsigned sum = 0;
    [[tornado::parallel]]
    for (int i = 0; i < length; ++i)
      sum += field[i] ^ i;
    printf("%u\n", sum);
  }
  print(field);
}
