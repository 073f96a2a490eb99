// Chooses a variant of a loop and a schedule for each of its stages, and builds
// their kernels. All that it knows of them comes from their formulas.

#ifndef TORNADO_RUNTIME_LAUNCH_SCHEDULER_H
#define TORNADO_RUNTIME_LAUNCH_SCHEDULER_H

#include "Footprint/Dependences.h"
#include "Launch/KernelCache.h"
#include "Launch/LaunchRecord.h"
#include "Support/Failure.h"
#include "tornado/Grid.h"

#include <optional>

namespace tornado {

/// No variant is right for the call and the device.
class NoSchedule : public NotParallel {
public:
  using NotParallel::NotParallel;
};

/// What to take in place of the cheapest, wherever it is legal. The numbers are
/// places in a loop's tables.
struct Preference {
  abi::U32 variant = abi::none;
  /// For each stage. Those that are missing or `none` are left to the costs.
  std::vector<abi::U32> schedules = {};
  /// The most items in a group, for the kernels that take any number.
  std::uint64_t groupSize = UINT64_MAX;
};

/// What a launch depends on besides its loop and values.
struct LaunchContext {
  DeviceDriver &device;
  KernelCache &kernels;
  const Observer &observer;
  const WorkerGrid *grid = nullptr;
  /// The most bytes on the device at once.
  std::uint64_t memoryLimit = UINT64_MAX;
  /// See Options::variant.
  std::optional<unsigned> forcedVariant = std::nullopt;
  Preference preference = {};
  /// See HostMemory::strays.
  std::vector<abi::Stray> strays = {};
  /// See DevicePointers::blocks.
  std::vector<Range> onDevice = {};
};

/// What the temporaries of one launch may take, beside `held` bytes of data.
std::uint64_t roomForTemporaries(const LaunchContext &context,
                                 std::uint64_t held);

/// Gives a record its kernels and temporaries, which take at most `room` bytes.
/// Throws NoRoom if they would take more, NoSchedule, or a build's Failure, and
/// then leaves the record as it was.
void schedule(LaunchRecord &record, const Footprint &footprint, Sharing sharing,
              const LaunchContext &context, std::uint64_t room);

/// Builds every kernel that `schedule` may choose.
void precompile(const abi::Loop &loop, const LaunchContext &context);

} // namespace tornado

#endif // TORNADO_RUNTIME_LAUNCH_SCHEDULER_H
