// The call goes through the standard library's type erasure.
// RUN: %check %s --modes discrete --opt 0 --opt 2 --launches 50 \
// RUN:   --max-bytes 560000

#include "Inputs/Field.h"

#include <functional>

static unsigned field[length];

[[gnu::noinline]] void repeat(const std::function<void()> &action) {
  for (int step = 0; step < steps; ++step)
    action();
}

int main() {
  repeat([] { advance(field); });
  print(field);
}
