#ifndef TORNADO_RUNTIME_PLAN_PLANTABLE_H
#define TORNADO_RUNTIME_PLAN_PLANTABLE_H

#include "Launch/Transfers.h"
#include "Plan/PlanMemory.h"

namespace tornado {

/// A plan's device copies on one device, or in the host store.
class PlanMemory::Table : public CopyTable {
public:
  Table(DeviceDriver &device, PlanMemory &memory)
      : CopyTable(device, &memory.log), memory(memory) {
    if (isStore())
      direct.emplace(device, BufferPool::of(device));
    else
      limit = memory.limit;
  }

  bool isStore() const { return device.info.isHostStore; }

  /// As submitCopies.
  template <typename Append>
  void copy(Dispatcher::Role role, DeviceCopy &deviceCopy, Range host,
            Append append) {
    if (!isStore())
      return submitCopies(memory.dispatcher(), device, role, deviceCopy, host,
                          memory.observer, append);
    Program program{.resident = {&deviceCopy.buffer}};
    append(program);
    program.seal();
    run(program);
  }

  /// The time of the end of the last execution.
  std::uint64_t lastEnd = 0;

private:
  void run(const Program &program) override {
    Dispatcher &dispatcher = memory.dispatcher();
    const bool onlyAllocates = std::ranges::none_of(
        program.resident, [](const auto *buffer) { return buffer->get(); });
    if (isStore()) {
      if (!onlyAllocates)
        dispatcher.waitForHost(/*toWrite=*/true);
      direct->run(program, {});
    } else if (onlyAllocates) {
      dispatcher.submit(device, Dispatcher::Role::Compute, program, {},
                        memory.observer, /*waits=*/true);
    } else {
      dispatcher.runAlone(device, program, memory.observer);
    }
  }

  void writeBack(DeviceCopy &deviceCopy, Range range) override {
    for (const Range part : deviceCopy.dirty.within(range))
      memory.returned.add(part);
    CopyTable::writeBack(deviceCopy, range);
  }

  void rescue(DeviceCopy &deviceCopy) override {
    if (!isStore())
      memory.rescue(deviceCopy, *this);
    CopyTable::rescue(deviceCopy);
  }

  void expectSpan(Range span) override { memory.newSpans.add(span); }

  /// Any thread may execute a plan.
  std::thread::id caller() const override { return {}; }

  PlanMemory &memory;
  std::optional<Interpreter> direct;
};

/// The action may add a table, but no device copy to the table that it is
/// given.
template <typename Action>
void PlanMemory::forEachCopy(Range range, Action action) const {
  for (std::size_t index = 0; index < tables.size(); ++index)
    for (const auto &deviceCopy : tables[index]->overlapping(range))
      action(*tables[index], *deviceCopy);
}

} // namespace tornado

#endif // TORNADO_RUNTIME_PLAN_PLANTABLE_H
