// One launch prints more than its log holds, so it is undone and runs again.
// RUN: %check %s --modes discrete --launches 50 --max-bytes 3500000

#include "Inputs/Field.h"

static unsigned field[length];

int main() {
  for (int step = 0; step < steps; ++step) {
    [[tornado::parallel]]
    for (int i = 0; i < length; ++i) {
      field[i] = field[i] * 5 + i + 1;
      if (step == 30 || i == 100 * step)
        printf("%u\n", field[i] % 10);
    }
  }
  print(field);
}
