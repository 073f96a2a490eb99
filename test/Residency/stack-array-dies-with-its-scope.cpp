// Each array dies while current only on the device. The next takes its place.
// RUN: %check %s --modes discrete --opt 0 --opt 2 --launches 24 \
// RUN:   -- -Wno-vla

#include "Inputs/Field.h"

#include <alloca.h>

constexpr int count = 1000;

static void use(unsigned *data, unsigned value) {
  for (int i = 0; i < count; ++i)
    data[i] = value;
  advance(data, count);
  print(data, count);
  advance(data, count);
}

[[gnu::noinline]] static void inCallee(unsigned value) {
  unsigned local[count];
  use(local, value);
}

/// A late copy into the dead array would land in this frame.
[[gnu::noinline]] static void bystander() {
  unsigned local[2 * count] = {};
  asm volatile("" : : "r"(local) : "memory");
  print(local, 2 * count);
}

int main(int argc, char **) {
  for (unsigned round = 0; round < 3; ++round) {
    {
      unsigned inScope[count];
      use(inScope, round);
    }
    use(static_cast<unsigned *>(alloca(argc * count * sizeof(unsigned))),
        round + 10);
    {
      unsigned variable[argc * count];
      use(variable, round + 20);
    }
    inCallee(round + 30);
    bystander();
  }
}
