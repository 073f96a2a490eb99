// The device fails while it has the only current copy of both fields.
// RUN: %check %s --modes discrete,faults --opt 0 --opt 2 --launches 30

#include "Inputs/Field.h"

static unsigned first[length], second[length];

int main() {
  for (int step = 0; step < 10; ++step) {
    advance(first);
    blur(second, first);
    first[step * 1237] += second[step * 999];
    // This needs a buffer that no earlier step did.
    unsigned local[4096] = {};
    blur(local, second, 400 * (step + 1));
    print(local, 4096);
  }
  print(first);
  print(second);
}
