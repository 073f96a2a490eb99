// The jump skips every return, and abandons a stack array.
// RUN: %check %s --modes discrete --opt 0 --opt 2 --launches 50 \
// RUN:   --max-bytes 1100000

#include "Inputs/Field.h"

#include <csetjmp>

static unsigned field[length];

static jmp_buf target;

[[gnu::noinline]] static void simulate() {
  unsigned abandoned[1000] = {};
  for (int step = 0;; ++step) {
    advance(field);
    advance(abandoned, 1000);
    if (step == steps)
      longjmp(target, 1);
  }
}

int main() {
  if (!setjmp(target))
    simulate();
  print(field);
  advance(field);
  print(field);
}
