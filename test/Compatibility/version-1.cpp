// The object was built from Inputs/version-1.cpp, with -O2 -fPIC, by the release
// whose stubs have version 1. Never build it again.
//
// REQUIRES: x86_64
// RUN: tornado-cc -O2 -std=c++20 %s %S/Inputs/version-1.x86_64.o -o %t
// RUN: %t 2>&1 | FileCheck %s
// RUN: %discrete %t 2>&1 | FileCheck %s
// RUN: tornado --verify %t 2>&1 | FileCheck %s --check-prefixes=VERIFY,CHECK
// VERIFY: is not verified, since an older tornado-cc built it
// CHECK: runs whole, since {{.*}} an older tornado-cc built it
// CHECK: 1000 2000 3000

#include <cstdio>
#include <tornado/Tornado.h>

long addAndSum(std::vector<int> &numbers, int term);

int main() try {
  std::vector<int> numbers(1000);
  const long bare = addAndSum(numbers, 1);
  long sum = 0;
  tornado::TaskGraph graph("g");
  graph.task("t", [&] { sum = addAndSum(numbers, 1); });
  tornado::ExecutionPlan plan(graph.snapshot());
  plan.withPreCompilation().execute();
  const long inPlan = sum;
  plan.withBatch(1000).execute();
  std::printf("%ld %ld %ld\n", bare, inPlan, sum);
} catch (const std::exception &error) {
  return std::puts(error.what());
}
