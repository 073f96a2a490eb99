// Each error quotes the value, says what is valid, and leaves the plan usable.
// RUN: %build && %t | FileCheck %s

#include "Inputs/Checks.h"

int main() {
  Ints numbers(100), stranger(3);
  TaskGraph graph("g");
  graph.task("add", addTo, numbers, 1).transferToHost(EveryExecution, numbers);
  ExecutionPlan plan(graph.snapshot());

  // CHECK: name is ''
  printError([] { TaskGraph(""); });
  // CHECK: already has a task 'add'; use an id other than 'add'
  printError([&] { graph.task("add", addTo, numbers, 1); });
  // CHECK: task 'g.null' is a null pointer
  printError([&] { graph.task("null", static_cast<void (*)()>(nullptr)); });
  // CHECK: no mode 'UnderDemand'; use FirstExecution or EveryExecution
  printError([&] { graph.transferToDevice(UnderDemand, numbers); });
  // CHECK: no graph or task 'g.sub'; use one of g, g.add
  printError([&] { plan.withDevice("g.sub", defaultDevice()); });
  // CHECK: no device '0:99'; use one of 0:0 (
  printError([] { ExecutionPlan::getDevice(0, 99); });
  // CHECK: '12 parsecs' is not a size; {{.*}} MB
  printError([&] { plan.withBatch("12 parsecs"); });
  // CHECK: '-5' is not a size
  printError([&] { plan.withMemoryLimit(-5); });
  // CHECK: withWarmUpIterations(-3): use zero or more
  printError([&] { plan.withWarmUpIterations(-3); });
  // CHECK: withWarmUpTime(-2 ms): use
  printError([&] { plan.withWarmUpTime(std::chrono::milliseconds(-2)); });
  // CHECK: withGraph(7): use one of 0 (g)
  printError([&] { plan.withGraph(7); });
  // CHECK: global work size is [0, 1, 1]; use positive
  printError([] { WorkerGrid1D(0); });
  WorkerGrid1D grid(100);
  // CHECK: [4, 4, 1] for a grid of 1D; use 1
  printError([&] { grid.setLocalWork(4, 4); });
  grid.setLocalWork(1 << 20);
  // CHECK: task 'g.add': the local work size [1048576, 1, 1] is too large; {{.*}} allows
  printError([&] { plan.withGridScheduler(GridScheduler("g.add", grid)); });
  // CHECK: need 400 bytes, and its memory limit allows 399
  printError([&] { plan.withMemoryLimit(399).execute(); });

  const ExecutionResult result = plan.withMemoryLimit(400).execute();
  EXPECT(numbers[99] == 1);
  // CHECK: the plan does not use the 12 bytes
  printError([&] { result.transferToHost(stranger); });
  // CHECK: device memory has been freed
  printError([&] { plan.resetDevice(), result.transferToHost(numbers); });
  // CHECK:      ExecutionPlan(g)
  // CHECK-NEXT: -> withMemoryLimit(399)
  // CHECK-NEXT: -> withMemoryLimit(400)
  // CHECK-NEXT: -> resetDevice()
  std::puts(plan.getTraceExecutionPlan().c_str());

  plan = ExecutionPlan(graph.task("again", [&] { plan.execute(); }).snapshot());
  // CHECK: the plan has been destroyed
  printError([&] { result.transferToHost(numbers); });
  // CHECK: a task has called its own plan
  printError([&] { plan.execute(); });
}
