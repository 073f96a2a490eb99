// Each step reads one element that the device has just written.
// RUN: %check %s --modes discrete --opt 0 --opt 2 --launches 50 \
// RUN:   --max-bytes 560000

#include "Inputs/Field.h"

static unsigned field[length];

int main() {
  for (int step = 0; step < steps; ++step) {
    advance(field);
    printf("%u\n", field[step * 1237]);
  }
  print(field);
}
