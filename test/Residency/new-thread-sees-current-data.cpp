// The field goes to a thread that launches too, and comes back at the join.
// RUN: %check %s --modes discrete --opt 0 --opt 2 --launches 100 \
// RUN:   --max-bytes 1100000

#include "Inputs/Field.h"

#include <thread>

static unsigned field[length];

static void simulate() {
  for (int step = 0; step < steps; ++step)
    advance(field);
}

int main() {
  simulate();
  std::thread([] {
    print(field);
    simulate();
  }).join();
  print(field);
}
