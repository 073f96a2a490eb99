// RUN: tornado-cc -O2 -std=c++20 --opencl %s -o %t
// RUN: %discrete %t | FileCheck %s
// RUN: %t | FileCheck %s
// CHECK: 3 1001
// CHECK: thrown at 5

#include "tornado/Tornado.h"

#include <cstdio>
#include <vector>

static int depthOf(int n) { return n ? depthOf(n - 1) % 1009 + 1 : 0; }

static void deepen(std::vector<int> &totals) {
  [[tornado::parallel]] for (int i = 0; i < 200; ++i) {
    totals[i] += depthOf(i == 9 ? 500 : 1);
    if (totals[i] == 4 && i >= 5)
      throw int{i};
  }
}

int main() {
  using enum tornado::DataTransferMode;
  std::vector<int> totals(200, 1);
  tornado::TaskGraph graph("graph");
  graph.transferToDevice(FirstExecution, totals)
      .task("deepen", deepen, totals)
      .transferToHost(EveryExecution, totals);
  tornado::ExecutionPlan plan(graph.snapshot());
  plan.execute();
  plan.execute();
  std::printf("%d %d\n", totals[0], totals[9]);
  try {
    plan.execute();
  } catch (const int at) {
    std::printf("thrown at %d\n", at);
  }
}
