// Two threads take turns on one field.
// RUN: %check %s --modes discrete --opt 0 --opt 2 --launches 20

#include "Inputs/Field.h"

#include <mutex>
#include <thread>

static unsigned field[length];

static std::mutex mutex;

static void work() {
  for (int step = 0; step < 10; ++step) {
    const std::lock_guard lock(mutex);
    advance(field);
    field[99] += field[1000];
  }
}

int main() {
  std::thread other(work);
  work();
  other.join();
  print(field);
}
