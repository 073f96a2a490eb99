// The same addresses first hold two arrays, and then one.
// RUN: %check %s --modes discrete,cpu --fall-back must --launches 3

#include "Inputs/Ring.h"

static void triple(unsigned *out, const unsigned *in) {
  [[tornado::parallel]] for (int i = 0; i < length; ++i)
    out[i] = 3 * in[i] + i;
}

int main() {
  unsigned *first = nullptr;
  for (int round = 0; round < 2; ++round) {
    first = mapFields(round == 1, first);
    first[1] = 5;
    for (int step = 0; step < 3; ++step)
      triple(first + length, first);
    print(first + length);
  }
}
