// The device has room for three of the six fields. Each gets ten steps in a
// row, and none of them may fall back to the host.
// RUN: env PROBE_MEMORY=900000 \
// RUN:   %check %s --modes discrete --opt 0 --opt 2 --launches 120 \
// RUN:   --max-bytes 6400000

#include "Inputs/Field.h"

static unsigned fields[6][length];

int main() {
  for (int round = 0; round < 2; ++round)
    for (auto &field : fields)
      for (int step = 0; step < 10; ++step)
        advance(field);
  for (const auto &field : fields)
    print(field);
}
