// RUN: tornado-cc -O2 %s -o %t
// RUN: not --crash %t 2>&1 | FileCheck %s --check-prefixes=CHECK,ASSERT
// RUN: not --crash %discrete %t 2>&1 | FileCheck %s --check-prefixes=CHECK,ASSERT
// RUN: not --crash %discrete %t throw 2>&1 | FileCheck %s --check-prefixes=CHECK,THROW
// CHECK: before

#include <cassert>
#include <cstdio>

static int half(int value) {
  // ASSERT: line.cpp:[[@LINE+1]]: assertion 'value != 70' failed
  assert(value != 70);
  return value / 2;
}

// NOLINTNEXTLINE(bugprone-exception-escape): nothing is to catch it.
int main(int count, char **) {
  int numbers[100] = {};
  std::puts("before");
  std::fflush(stdout);
  [[tornado::parallel]] for (int i = 0; i < 100; ++i) {
    // ASSERT-NEXT: called from {{.*}}line.cpp:[[@LINE+2]]
    // THROW: terminate called after throwing an instance of 'int'
    numbers[i] = count == 1 ? half(i) : (i < 99 ? i : throw 99);
  }
  // CHECK-NOT: after
  std::printf("after %d\n", numbers[9]);
}
