// One run of a plan's tasks. Their host code runs in order on the calling
// thread, and each loop that it reaches comes here as a launch record.

#ifndef TORNADO_RUNTIME_PLAN_EXECUTION_H
#define TORNADO_RUNTIME_PLAN_EXECUTION_H

#include "Launch/NativeCall.h"
#include "Plan/Plan.h"
#include "Residency/State.h"

namespace tornado {

class Execution : public residency::MemoryContext {
public:
  explicit Execution(detail::Plan &plan) : plan(plan), memory(plan.memory) {}

  /// That whose task the thread is running, or null.
  static Execution *current() {
    return static_cast<Execution *>(residency::context());
  }

  /// For the task that is running. Each throws Error.
  std::unique_ptr<NativeCall>
  openNativeCall(std::span<const detail::NativeRange> ranges,
                 DeviceDriver *device = nullptr);
  const std::string &taskName() const { return task->name; }
  DeviceDriver *placedDevice() const { return plan.deviceOf(*task); }
  const WorkerGrid *grid() const override {
    return task && task->grid ? &*task->grid : nullptr;
  }
  /// The task is only to check that it could run.
  bool isRehearsal = false;
  /// Runs a program of a native call's.
  void runOnLentQueue(DeviceDriver &device, const Program &program);

  /// Throws nothing; see `rethrow`.
  void run();

  /// Unless the plan's data is lost, runs an action whose failure loses it.
  template <typename Action>
  void attempt(Action action) noexcept {
    try {
      if (!isLost)
        action();
    } catch (const std::exception &cause) {
      fail(std::make_exception_ptr(lostData(cause)));
      lose();
    }
  }

  bool hasFailed() const { return failure != nullptr; }
  /// Throws the first failure, or what a task threw.
  void rethrow() const;

  bool isLost = false;
  bool hasFallenBack = false;

private:
  friend class TaskCall;

  bool launch(const abi::Loop &loop, const abi::U64 *values,
              abi::U64 *results) override;
  bool isOrdinary(std::uint64_t address) const override {
    return !namesAreStale &&
           memory.names().ordinary.contains({address, address + 1});
  }
  void expectHostLoop(const abi::Loop &loop,
                      const abi::U64 *values) noexcept override;
  Range touch(Range range, abi::Touch how) noexcept override;
  void flush(const std::vector<Range> &ranges) noexcept override;
  void wait() noexcept override;
  bool isAlive(Range range) const override { return memory.isAlive(range); }
  Range objectAt(std::uint64_t address) const override {
    return memory.names().objectAt(address);
  }
  Range namedAround(std::uint64_t address) const override {
    return memory.names().all.around(address);
  }

  template <typename Action>
  void forEachBuffer(const PlanGraph &graph, detail::Graph::Move move,
                     Action action);
  void rehearse(PlanTask &next);
  DeviceDriver *launchOnDevice(const abi::Loop &loop, const abi::U64 *values,
                               abi::U64 *results, DevicePointers pointers);
  void runGraph(PlanGraph &graph);
  void runTask(PlanTask &next);
  void secureUploads();
  void fail(std::exception_ptr cause);
  bool isPresent(Range range) noexcept;
  void lose();
  void hold();

  detail::Plan &plan;
  PlanMemory &memory;
  PlanTask *task = nullptr;
  /// What the current graph copies to the host at its end.
  RangeSet downloads;
  DeviceDriver *lastDevice = nullptr;
  /// Host code may have moved a named buffer.
  bool namesAreStale = false;
  bool holdsSpans = false;
  std::exception_ptr failure;
};

} // namespace tornado

#endif // TORNADO_RUNTIME_PLAN_EXECUTION_H
