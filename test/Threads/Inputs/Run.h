// What the tests of thread-level tasks share.

#ifndef TORNADO_TEST_THREADS_INPUTS_RUN_H
#define TORNADO_TEST_THREADS_INPUTS_RUN_H

#include "../../Plans/Inputs/Checks.h"

inline WorkerGrid1D threads(int count, int inGroup) {
  WorkerGrid1D grid(count);
  grid.setLocalWork(inGroup);
  return grid;
}

/// Runs one task on two arrays, and gives the second.
template <typename T, typename Task, typename... Arguments>
std::vector<T> run(const WorkerGrid &grid, Task task, const std::vector<T> &in,
                   std::vector<T> out, Arguments... arguments) {
  TaskGraph graph("g");
  graph.transferToDevice(EveryExecution, in, out)
      .task("t", task, KernelContext(), in, out, arguments...)
      .transferToHost(EveryExecution, out);
  ExecutionPlan(graph.snapshot())
      .withGridScheduler(GridScheduler("g.t", grid))
      .execute();
  return out;
}

#endif // TORNADO_TEST_THREADS_INPUTS_RUN_H
