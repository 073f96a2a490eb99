// Every loop reaches a device through here. Bare loops and tasks differ only in
// the memory that they launch in: the thread's, or their plan's.

#ifndef TORNADO_RUNTIME_LAUNCH_LAUNCHER_H
#define TORNADO_RUNTIME_LAUNCH_LAUNCHER_H

#include "Launch/BatchRunner.h"
#include "Launch/DevicePointers.h"
#include "Launch/LaunchCache.h"

namespace tornado {

struct LaunchRules {
  /// Null stands for the loop's default.
  DeviceDriver *device = nullptr;
  const WorkerGrid *grid = nullptr;
  /// An array above the window asks for batches, and so does data above the
  /// budget.
  BatchLimits limits = {};
  /// Kernels never work on the program's own memory.
  bool keepsOffHost = false;
  /// Other threads use the same table and cache, under the device's lock.
  bool locksDevice = false;
  /// They have been settled.
  DevicePointers pointers = {};
};

/// The side of a memory context that launches see: where data is current, and
/// what to do when room runs out.
class LaunchMemory {
public:
  explicit LaunchMemory(LaunchRules rules) : rules(std::move(rules)) {}
  virtual ~LaunchMemory() = default;

  LaunchContext contextOn(DeviceDriver &device, const abi::Loop &loop) const;
  virtual const Observer &observer() const = 0;

  /// A launch on that device comes next. No device is locked.
  virtual void turnTo(DeviceDriver &) {}
  /// Launches are about to leave the cache.
  virtual void expectEvictions() {}

  /// Whether the data is as it was when the launch found its footprint.
  virtual bool isCurrent(const PreparedLaunch &launch) = 0;
  /// Comes before each run. Throws if the launch may not use its memory.
  virtual void admit(PreparedLaunch &launch) = 0;
  /// Throws Failure only while the host can still run the loop instead.
  virtual void runWhole(PreparedLaunch &launch, const abi::U64 *values,
                        abi::U64 *results) = 0;
  /// Cleans up after that, and says whether another attempt may succeed.
  virtual bool recover(PreparedLaunch &launch, const Failure &failure) = 0;
  /// No device is locked. Throws as runInBatches does.
  virtual void runBatches(PreparedLaunch &launch, const abi::U64 *values,
                          abi::U64 *results) = 0;

  const LaunchRules rules;
};

/// Returns the device, or null if the loop has no iterations. Throws Failure
/// only while the loop has changed nothing.
DeviceDriver *launch(LaunchMemory &memory, LaunchCache &cache,
                     const abi::Loop &loop, const abi::U64 *values,
                     abi::U64 *results);

/// Runs a launch that no cache holds. False if it took batches.
bool runPrepared(LaunchMemory &memory, PreparedLaunch &launch,
                 const abi::U64 *values, abi::U64 *results);

} // namespace tornado

#endif // TORNADO_RUNTIME_LAUNCH_LAUNCHER_H
