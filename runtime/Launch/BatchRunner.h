// Runs a loop in batches. Uploads, kernels and downloads each have their own
// streams, so one batch's copies overlap another's kernel.

#ifndef TORNADO_RUNTIME_LAUNCH_BATCHRUNNER_H
#define TORNADO_RUNTIME_LAUNCH_BATCHRUNNER_H

#include "Launch/BatchSplit.h"

namespace tornado {

struct BatchSettings {
  /// One for each device that takes a share. The first is the launch's own.
  std::vector<LaunchContext> contexts;
  BatchLimits limits;
  bool stagesEagerly = false;
  /// Called before anything is copied, with the bytes that a device will hold.
  std::function<BackingStore(std::uint64_t)> findBackingStore =
      [](std::uint64_t) { return BackingStore(); };
};

/// What batches may take of a device's memory.
std::uint64_t usableMemory(const DeviceInfo &device);

/// Throws NoRoom if the loop's data cannot all be on its device at once.
void checkRoom(const PreparedLaunch &launch, std::uint64_t limit = UINT64_MAX);

/// Throws Failure while the loop's data is unchanged, and DataLost after that.
void runInBatches(const PreparedLaunch &launch, BatchSettings settings,
                  const abi::U64 *values, abi::U64 *results);

} // namespace tornado

#endif // TORNADO_RUNTIME_LAUNCH_BATCHRUNNER_H
