// A native call in a task, whose data is the plan's.

#include "Plan/Execution.h"

namespace tornado {

class TaskCall final : public NativeCall {
public:
  TaskCall(std::span<const detail::NativeRange> ranges, Execution &execution)
      : NativeCall(ranges), execution(execution), plan(execution.plan) {}

private:
  /// The plan's own stream is waited for before `execute` returns.
  bool mayBorrowStream() const override { return false; }

  Queue &prepare() override {
    plan.memory.endLoans();
    for (const Range input : memory.inputs)
      plan.memory.checkNotDropped(input);
    for (const Range range : memory.placed())
      if (!plan.memory.names().all.contains(range))
        plan.unnamed.add(range);
    CopyTable &table = plan.memory.tableOf(device());
    deviceCopies = plan.memory.place(memory.placed(), table, UINT64_MAX);
    plan.memory.supplyInputs(memory, deviceCopies, table);
    execution.lastDevice = &device();
    execution.hold();
    addPlaces(deviceCopies);
    return plan.memory.dispatcher().lend(device());
  }

  void commit() override {
    execution.attempt([&] {
      CopyTable &table = plan.memory.tableOf(device());
      plan.memory.dispatcher().takeBack(device());
      commitNative(table, deviceCopies, memory, doubtful);
      table.epoch += table.log.note(memory);
      plan.memory.noteWrites(memory, &table);
    });
    execution.hold();
  }

  Execution &execution;
  detail::Plan &plan;
  std::vector<DeviceCopy *> deviceCopies;
};

std::unique_ptr<NativeCall>
Execution::openNativeCall(std::span<const detail::NativeRange> ranges,
                          DeviceDriver *device) {
  rethrow();
  hold();
  auto call = std::make_unique<TaskCall>(ranges, *this);
  device = device ? device : placedDevice();
  try {
    call->open(device ? &device->current() : nullptr);
  } catch (const DataLost &) {
    fail(std::current_exception());
    lose();
    throw;
  }
  return call;
}

void Execution::runOnLentQueue(DeviceDriver &device, const Program &program) {
  memory.dispatcher().submit(device, Dispatcher::Role::Compute, program, {},
                             memory.observer, /*waits=*/true);
}

} // namespace tornado
