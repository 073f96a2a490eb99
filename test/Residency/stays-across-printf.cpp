// Printing scalars cannot touch the field.
// RUN: %check %s --modes discrete --opt 0 --opt 2 --launches 50 \
// RUN:   --max-bytes 560000

#include "Inputs/Field.h"

static unsigned field[length];

int main() {
  for (int step = 0; step < steps; ++step) {
    advance(field);
    printf("step %d of %s\n", step, "the run");
    fflush(stdout);
  }
  print(field);
}
