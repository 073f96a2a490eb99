#ifndef TORNADO_RUNTIME_PLAN_TASKMEMORY_H
#define TORNADO_RUNTIME_PLAN_TASKMEMORY_H

#include "Launch/Launcher.h"
#include "Plan/Plan.h"

namespace tornado {

/// Where the loops of a task run: on the plan's device copies, on copies of
/// their own, or in batches.
class TaskMemory final : public LaunchMemory {
public:
  /// `downloads` is what the task's graph copies to the host at its end.
  TaskMemory(detail::Plan &plan, PlanTask &task, const RangeSet &downloads,
             DeviceDriver *device, DevicePointers pointers);

  const Observer &observer() const override { return memory.observer; }
  /// Queued work may name kernels that only the cache keeps.
  void expectEvictions() override { memory.dispatcher().finish(); }
  bool isCurrent(const PreparedLaunch &launch) override {
    return launch.isCurrent(memory.tableOf(launch.device));
  }
  void admit(PreparedLaunch &launch) override;
  void runWhole(PreparedLaunch &launch, const abi::U64 *values,
                abi::U64 *results) override;
  bool recover(PreparedLaunch &launch, const Failure &failure) override;
  void runBatches(PreparedLaunch &launch, const abi::U64 *values,
                  abi::U64 *results) override;

private:
  void leaveSharedMappings(const PreparedLaunch &launch);
  void runResident(PreparedLaunch &launch, const abi::U64 *values,
                   abi::U64 *results);
  void runCopied(PreparedLaunch &launch, const abi::U64 *values,
                 abi::U64 *results);
  std::vector<LaunchContext> sharersOf(const PreparedLaunch &launch) const;

  detail::Plan &plan;
  PlanMemory &memory;
  PlanTask &task;
  const RangeSet &downloads;
};

} // namespace tornado

#endif // TORNADO_RUNTIME_PLAN_TASKMEMORY_H
