// The process ends while one thread repeats a launch and another builds.
// RUN: tornado-cc -O2 -std=c++20 %s -o %t
// RUN: rm -rf %t.cache
// RUN: %discrete POCL_CACHE_DIR=%t.cache timeout 60 %t 2>&1 | FileCheck %s
// RUN: timeout 60 %t from-a-thread 2>&1 | FileCheck %s
// CHECK-NOT: {{.}}
// CHECK:     leaving
// CHECK-NOT: {{.}}

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <unistd.h>

static std::atomic<int> rounds;

template <int Term>
static void repeat() {
  int numbers[1000] = {};
  for (int round = 1;; ++round, ++rounds) {
    [[tornado::parallel]] for (int &number : numbers)
      number += Term;
    if (numbers[999] != round * Term)
      std::puts("wrong");
  }
}

static void leave() {
  while (rounds < 10)
    usleep(1000);
  std::thread(repeat<2>).detach();
  usleep(10'000);
  std::puts("leaving");
  std::exit(0);
}

int main(int count, char **) {
  // The other threads are still running when the last handler is done.
  std::atexit([] { usleep(20'000); });
  std::thread(repeat<1>).detach();
  if (count > 1)
    std::thread(leave).join();
  leave();
}
