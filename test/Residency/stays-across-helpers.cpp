// The time loop is two calls away from the annotated loop.
// RUN: %check %s --modes discrete --opt 0 --opt 2 --launches 100 \
// RUN:   --max-bytes 560000

#include "Inputs/Field.h"

static unsigned field[length];

[[gnu::noinline]] static void halfStep(unsigned *data) { advance(data); }

[[gnu::noinline]] void wholeStep(unsigned *data) {
  halfStep(data);
  halfStep(data);
}

int main() {
  for (int step = 0; step < steps; ++step)
    wholeStep(field);
  print(field);
}
