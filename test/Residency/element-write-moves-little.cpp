// Each step changes one element that the device needs next.
// RUN: %check %s --modes discrete --opt 0 --opt 2 --launches 50 \
// RUN:   --max-bytes 560000

#include "Inputs/Field.h"

static unsigned field[length];

int main() {
  for (int step = 0; step < steps; ++step) {
    advance(field);
    field[step * 1237] += step;
  }
  print(field);
}
