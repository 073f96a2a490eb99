// Both a destructor on the way and the handler read the field.
// RUN: %check %s --modes discrete --opt 0 --opt 2 --launches 50 \
// RUN:   --max-bytes 1700000

#include "Inputs/Field.h"

static unsigned field[length];

struct Witness {
  ~Witness() {
    advance(field);
    print(field);
    advance(field);
  }
};

[[gnu::noinline]] static void simulate() {
  const Witness witness;
  for (int step = 0;; ++step) {
    advance(field);
    if (step == steps)
      throw 1;
  }
}

int main() {
  try {
    simulate();
  } catch (int) {
    print(field);
  }
}
