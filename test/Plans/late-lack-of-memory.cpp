// The device claims more memory than it has, which shows only when a buffer is
// first used. It has room for one array, and then for a quarter of one.
// RUN: %build && rm -f %t.fired
// RUN: %discrete PROBE_FREE=450000 PROBE_FIRED=%t.fired %t
// RUN: grep -q memory %t.fired
// RUN: %discrete PROBE_FREE=100000 %t

#include "Inputs/Checks.h"

int main() {
  for (const bool isConcurrent : {false, true}) {
    Ints first(100000), second(100000);
    TaskGraph graph("g");
    graph.transferToDevice(FirstExecution, first, second)
        .task("first", addTo, first, 1)
        .task("second", addTo, second, 10)
        .transferToHost(UnderDemand, first, second);
    ExecutionPlan plan(graph.snapshot());
    if (isConcurrent)
      plan.withIntraPlanConcurrency();
    plan.withWarmUpIterations(2).execute().transferToHost(first, second);
    EXPECT(first == Ints(100000, 3) && second == Ints(100000, 30));
  }
}
