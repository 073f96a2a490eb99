// A clock read waits for the device, and copies nothing.
// RUN: %check %s --modes discrete --opt 0 --opt 2 --launches 50 \
// RUN:   --max-bytes 560000

#include "Inputs/Field.h"

#include <chrono>
#include <ctime>

static unsigned field[length];

int main() {
  auto last = std::chrono::steady_clock::now();
  bool isOrdered = true;
  for (int step = 0; step < steps; ++step) {
    advance(field);
    const auto now = std::chrono::steady_clock::now();
    isOrdered &= last <= now && std::clock() >= 0;
    last = now;
  }
  printf("%d\n", isOrdered);
  print(field);
}
