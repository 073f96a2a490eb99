// RUN: tornado-cc -O2 -std=c++20 %s -o %t
// RUN: %discrete %t | FileCheck %s
// CHECK:      the outer one has both: 1 1
// CHECK-NEXT: and goes on: 1
// CHECK-NEXT: in any order: 1
// CHECK-NEXT: for its own thread: 1

#include <cstdio>
#include <memory>
#include <thread>
#include <tornado/Profiler.h>

using tornado::KernelTimer;

static void work() {
  static int numbers[10000];
  [[tornado::parallel]] for (int &number : numbers)
    ++number;
}

int main() {
  auto outer = std::make_unique<KernelTimer>();
  work();
  const auto first = outer->elapsed;
  auto inner = std::make_unique<KernelTimer>();
  work();
  std::printf("the outer one has both: %d %d\n", inner->elapsed.count() > 0,
              outer->elapsed == first + inner->elapsed);
  const auto second = outer->elapsed;
  inner.reset();
  work();
  std::printf("and goes on: %d\n", outer->elapsed > second);

  inner = std::make_unique<KernelTimer>();
  outer.reset();
  work();
  const auto third = inner->elapsed;
  std::printf("in any order: %d\n", third.count() > 0);
  std::thread(work).join();
  std::printf("for its own thread: %d\n", inner->elapsed == third);
}
