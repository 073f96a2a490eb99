// RUN: tornado-cc -O2 -std=c++20 %s %S/Inputs/Kernels.cpp -o %t && %t 2>&1 | FileCheck %s
// RUN: tornado-cc -O0 -std=c++20 %s %S/Inputs/Kernels.cpp -o %t && %t 2>&1 | FileCheck %s
// CHECK-NOT: unreached
// CHECK-DAG: __kernel void addTo_
// CHECK-DAG: __kernel void scale_
// CHECK-NOT: unreached
// CHECK: precompiled
// CHECK-NOT: __kernel

#include "Inputs/Checks.h"

void scale(Ints &numbers, int factor);

static void unreached(Ints &numbers) {
  [[tornado::parallel]] for (int &number : numbers)
    number = 0;
}

int main(int count, char **) {
  Ints numbers(100, 1);
  if (count > 1)
    unreached(numbers);
  TaskGraph graph("g");
  graph.task("function", std::function(addTo), numbers, 1).task("lambda", [&] {
    scale(numbers, 4);
  });
  ExecutionPlan plan(graph.snapshot());
  plan.withPrintKernel().withPreCompilation();
  std::fputs("precompiled\n", stderr);
  EXPECT(numbers[0] == 1);
  EXPECT(profileOf(plan).getCompileTime().count() == 0 && numbers[0] == 8);
  plan.withWarmUpTime(std::chrono::microseconds(100));
  EXPECT(numbers[0] != 8);
}
