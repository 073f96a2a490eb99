// RUN: %build
//
// The host takes over from the data that the device had, not from its own.
// RUN: %discrete TORNADO_FALLBACK=warn PROBE_FAIL=launch:3 %t 2>&1 | FileCheck %s --check-prefixes=WARN,RIGHT
// RUN: %discrete TORNADO_FALLBACK=warn PROBE_FAIL=build:1 %t 2>&1 | FileCheck %s --check-prefixes=WARN,RIGHT
// RUN: %discrete TORNADO_FALLBACK=warn PROBE_FAIL=alloc:1 %t 2>&1 | FileCheck %s --check-prefixes=WARN,RIGHT
// RUN: %discrete TORNADO_FALLBACK=warn PROBE_FAIL=upload:1 %t 2>&1 | FileCheck %s --check-prefixes=WARN,RIGHT
// RUN: env OCL_ICD_VENDORS=%t.none TORNADO_FALLBACK=silent %t | FileCheck %s --check-prefix=RIGHT
// WARN: runs on the host
// RIGHT: result 4 4
//
// RUN: %discrete PROBE_FAIL=launch:3 %t | FileCheck %s --check-prefix=REFUSED
// REFUSED: error: task 'g.add': the loop in addTo {{.*}} TORNADO_FALLBACK is 'error': the launch failed
//
// RUN: %discrete TORNADO_FALLBACK=warn PROBE_FAIL=download:1 %t | FileCheck %s --check-prefix=LOST
// LOST: error: the device lost the only current copy

#include "Inputs/Checks.h"

int main() {
  Ints state(1000);
  TaskGraph graph("g");
  graph.transferToDevice(FirstExecution, state).task("add", addTo, state, 1);
  ExecutionPlan plan(graph.snapshot());
  printError([&] {
    plan.withWarmUpIterations(2);
    state[5] = 100;
    plan.withWarmUpIterations(1).execute().transferToHost(state);
    std::printf("result %d %d\n", state[5], state[999]);
  });
}
