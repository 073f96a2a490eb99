// RUN: %check %s --modes discrete --launches 100 --max-bytes 3000000
// RUN: %check %s --modes faults,cpu --opt 0 --opt 2

#include "Inputs/Field.h"

#include <algorithm>
#include <cstring>

unsigned field[length], before[length], flags[length];
double weights[length];

int main() {
  for (int step = 0; step < steps; ++step) {
    std::memset(flags + 3, step, sizeof flags - 20);
    std::fill(weights + 1, weights + length, 0.1 * step + 3);
    std::copy(field + step, field + length, before);
    [[tornado::parallel]]
    for (int i = 0; i < length; ++i)
      field[i] += before[i] * 3 + flags[i] + unsigned(weights[i] * 10.25) + i;
    advance(flags);
  }
  // The host has read these, and may not ask again.
  unsigned sum = 0;
  for (int round = 0; round < 3; ++round) {
    for (int i = 0; i < 1000; ++i)
      sum += before[i];
    std::memcpy(before, field + round, sizeof before - 16);
  }
  printf("%u\n", sum);
  print(field);
  print(before);
}
