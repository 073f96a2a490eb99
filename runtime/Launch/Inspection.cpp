#include "Launch/Inspection.h"

#include "Drivers/Host/Threads.h"
#include "Residency/State.h"

namespace tornado {

/// Other threads cannot ask for what they read, so all results come back first.
static unsigned threadsFor(std::uint64_t work) {
  constexpr std::uint64_t workPerThread = 1 << 21;
  static const unsigned cores = std::thread::hardware_concurrency();
  const unsigned threads = std::min<std::uint64_t>(cores, work / workPerThread);
  std::uint64_t held = 0;
  if (residency::holdsCopies())
    for (const Range span : residency::heldSpans())
      held += span.size();
  if (threads < 2 || held > work || residency::context() || isInterrupting())
    return 1;
  residency::touchExactly(allAddresses, abi::Touch::Read);
  return threads;
}

/// Work that cannot get a thread is deferred, and runs on this one.
static std::future<void> startThread(std::function<void()> work) {
  const HelperThreadScope helpers;
  return std::async(std::launch::async | std::launch::deferred,
                    std::move(work));
}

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
    },
    threadsFor,
    startThread};

Footprint inspect(const LoopCall &call, const HostMemory &memory) {
  const CallbackScope scope(CallbackScope::For::Inspector);
  return findFootprint(call, memory);
}

} // namespace tornado
