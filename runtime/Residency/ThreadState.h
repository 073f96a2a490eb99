// What State.cpp and Hooks.cpp share.

#ifndef TORNADO_RUNTIME_RESIDENCY_THREADSTATE_H
#define TORNADO_RUNTIME_RESIDENCY_THREADSTATE_H

#include "Drivers/Host/Process.h"
#include "Residency/PrivateBlocks.h"
#include "Residency/Promises.h"
#include "Residency/State.h"
#include "Support/Failure.h"

namespace tornado::residency {

struct State {
  DeviceDriver *device = nullptr;
  MemoryContext *context = nullptr;
  /// At least the spans of the thread's device copies, to be read with no lock.
  RangeSet spans;
  Regions regions;
  /// See KeptRanges.
  std::vector<Range> kept;
  PrivateBlocks privateBlocks;
  Messages messages;
  SharedMappings mappings;

  Promises reads, writes;
  /// How often unknown code has run since the last launch.
  unsigned releases = 0;
  /// A FILE that leads only to a plain file.
  void *plainStream = nullptr;
  /// Whether no other thread or process can reach what is held, if known.
  std::optional<bool> isUnobserved;

  void withdrawPromises() {
    reads.withdraw();
    writes.withdraw();
  }

  void expectUnknownCode() {
    messages.loseTrack();
    mappings = {};
    plainStream = nullptr;
    isUnobserved.reset();
  }
};

/// A pointer, because loops and hooks may run after thread-locals are
/// destroyed.
extern constinit thread_local State *current;

extern const abi::Hooks hooks;

template <typename Action>
void withTable(Action action) noexcept {
  if (!tornado_thread.holds || isForkedFromDriverUser())
    return;
  try {
    const HostStateGuard guard;
    const DeviceLock lock(*current->device);
    action(CopyTable::of(*current->device));
  } catch (const std::exception &error) {
    stopProgram(lostData(error).what());
  }
}

/// Device copies in that range may have gone.
void pruneSpans(const CopyTable &table, Range range);

/// Brings back all but what the abi::Keep bits name.
void flushExcept(abi::U32 keep) noexcept;

} // namespace tornado::residency

#endif // TORNADO_RUNTIME_RESIDENCY_THREADSTATE_H
