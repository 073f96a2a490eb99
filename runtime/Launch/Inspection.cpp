#include "Launch/Inspection.h"

#include "Residency/State.h"

namespace tornado {

const HostMemory threadHostMemory{
    residency::isAlive,
    [](const void *inspector) {
      if (!residency::prefixOf(inspector) || isInterrupting())
        residency::flush();
      tornado_thread.token = inspector;
    },
    residency::touchForLoop,
    [](std::uint64_t address) {
      const residency::MemoryContext *context = residency::context();
      return context ? context->objectAt(address) : Range{};
    }};

Footprint inspect(const LoopCall &call, const HostMemory &memory) {
  const CallbackScope scope(CallbackScope::For::Inspector);
  return findFootprint(call, memory);
}

} // namespace tornado
