// Two fields take turns as input and output.
// RUN: %check %s --modes discrete --opt 0 --opt 2 --launches 50 \
// RUN:   --max-bytes 1100000

#include "Inputs/Field.h"

#include <utility>

static unsigned first[length], second[length];

int main() {
  unsigned *now = first, *next = second;
  for (int step = 0; step < steps; ++step) {
    blur(next, now);
    std::swap(now, next);
  }
  print(now);
  print(next);
}
