// By the devices' own events, and with the profiler on.
// RUN: %build
// RUN: %twodevices tornado --trace %t.json --enableProfiler silent -Dg.b.device=0:1 %t
// RUN: %python %S/Inputs/overlaps.py %t.json | FileCheck %s --check-prefix=APART
// APART: the kernels of 0:0 and 0:1 are apart
// RUN: %twodevices tornado --trace %t.json --enableProfiler silent -Dg.b.device=0:1 --enableConcurrentDevices %t
// RUN: %python %S/Inputs/overlaps.py %t.json | FileCheck %s --check-prefix=OVERLAP
// OVERLAP: the kernels of 0:0 and 0:1 overlap

#include "Inputs/Checks.h"

static void churn(std::vector<unsigned> &states) {
  [[tornado::parallel]] for (unsigned &state : states)
    for (int round = 0; round < 2'000'000; ++round)
      state = (state ^ state >> 7) * 2654435761U + 1;
}

int main() {
  std::vector<unsigned> a(64), b(64);
  TaskGraph graph("g");
  graph.persistOnDevice(a, b).task("a", churn, a).task("b", churn, b);
  ExecutionPlan(graph.snapshot())
      .withWarmUpIterations(2)
      .execute()
      .transferToHost(a, b);
  EXPECT(a == b && a[0] != 0);
}
