// The device claims more memory than it has, which shows only when a buffer is
// first used. It has room for one field, and then for a quarter of one.
// RUN: tornado-cc -O2 %s -o %t && %t > %t.expected
// RUN: rm -f %t.fired
// RUN: %discrete PROBE_FREE=300000 PROBE_FIRED=%t.fired %t | diff %t.expected -
// RUN: grep -q memory %t.fired
// RUN: %discrete PROBE_FREE=65000 %t | diff %t.expected -

#include "Inputs/Field.h"

static unsigned first[length], second[length];

int main() {
  for (int step = 0; step < 3; ++step) {
    advance(first);
    advance(second);
    blur(second, first);
  }
  print(first);
  print(second);
}
