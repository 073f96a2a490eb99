// A handler and a static destructor run after exit(), and launch loops too.
// RUN: %check %s --modes discrete --opt 0 --opt 2 --launches 50 \
// RUN:   --max-bytes 1700000

#include "Inputs/Field.h"

#include <cstdlib>

static unsigned field[length];

static void report() {
  print(field);
  advance(field);
}

static const struct Reporter {
  ~Reporter() {
    report();
    print(field);
  }
} reporter;

int main() {
  atexit(report);
  for (int step = 0;; ++step) {
    advance(field);
    if (step == steps)
      exit(0);
  }
}
