// With no other thread, nobody can learn anything from these.
// RUN: %check %s --modes discrete --opt 0 --opt 2 --launches 50 \
// RUN:   --max-bytes 600000

#include "Inputs/Field.h"

#include <atomic>

unsigned field[length];
volatile unsigned progress;
std::atomic<unsigned> done;

int main() {
  for (int step = 0; step < steps && progress != ~0U; ++step) {
    advance(field);
    progress = field[step] % 100;
    done += progress;
    __atomic_fetch_add(&field[7], 1, __ATOMIC_SEQ_CST);
  }
  printf("%u\n", done.load());
  print(field);
}
