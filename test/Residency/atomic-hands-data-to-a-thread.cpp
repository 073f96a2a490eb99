// Between the launch and the other thread's reads lie only atomic operations.
// RUN: %check %s --modes discrete --opt 0 --opt 2 --launches 50 \
// RUN:   --max-bytes 1100000

#include "Inputs/Field.h"

#include <atomic>
#include <thread>

static unsigned field[length];

static std::atomic<bool> isReady, isRead;

int main() {
  std::thread reader([] {
    while (!isReady.load(std::memory_order_acquire))
      std::this_thread::yield();
    print(field);
    field[7] = 7;
    isRead.store(true, std::memory_order_release);
  });
  for (int step = 0; step < steps; ++step)
    advance(field);
  isReady.store(true, std::memory_order_release);
  while (!isRead.load(std::memory_order_acquire)) {
  }
  advance(field);
  print(field);
  reader.join();
}
