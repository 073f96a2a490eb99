#ifndef TORNADO_RUNTIME_PLAN_TASKLAUNCHER_H
#define TORNADO_RUNTIME_PLAN_TASKLAUNCHER_H

#include "Plan/Plan.h"

namespace tornado {

/// Runs a loop of a task: on data in the plan's mirrors, on copies of its own,
/// or in batches.
class TaskLauncher {
public:
  /// `downloads` is what the task's graph copies to the host at its end.
  TaskLauncher(detail::Plan &plan, PlanTask &task, const RangeSet &downloads)
      : plan(plan), memory(plan.memory), task(task), downloads(downloads) {}

  /// Returns the device, or null if the loop has no iterations. Throws Failure
  /// only while the loop has changed nothing.
  DeviceDriver *launch(const abi::Loop &loop, const abi::U64 *values,
                       abi::U64 *results);

private:
  LaunchContext contextOn(DeviceDriver &device, const abi::Loop &loop) const;
  std::unique_ptr<TaskLaunch> prepare(const abi::Loop &loop,
                                      const abi::U64 *values);
  void runPrepared(TaskLaunch &launch, const abi::U64 *values,
                   abi::U64 *results);
  void runWhole(TaskLaunch &launch, const abi::U64 *values, abi::U64 *results);
  void leaveSharedMappings(const TaskLaunch &launch);
  void runResident(TaskLaunch &launch, const abi::U64 *values,
                   abi::U64 *results);
  void runCopied(TaskLaunch &launch, const abi::U64 *values, abi::U64 *results);
  void runBatches(TaskLaunch &launch, const abi::U64 *values,
                  abi::U64 *results);
  std::vector<LaunchContext> sharersOf(const TaskLaunch &launch) const;

  detail::Plan &plan;
  PlanMemory &memory;
  PlanTask &task;
  const RangeSet &downloads;
};

} // namespace tornado

#endif // TORNADO_RUNTIME_PLAN_TASKLAUNCHER_H
