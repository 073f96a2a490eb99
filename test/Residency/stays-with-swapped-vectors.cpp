// Two vectors take turns as input and output.
// RUN: %check %s --modes discrete --opt 0 --opt 2 --launches 50 \
// RUN:   --max-bytes 1100000

#include "Inputs/Field.h"

#include <vector>

int main() {
  std::vector<unsigned> now(length, 1), next(length, 2);
  for (int step = 0; step < steps; ++step) {
    blur(next.data(), now.data());
    std::swap(now, next);
  }
  print(now.data());
  print(next.data());
}
