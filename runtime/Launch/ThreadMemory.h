#ifndef TORNADO_RUNTIME_LAUNCH_THREADMEMORY_H
#define TORNADO_RUNTIME_LAUNCH_THREADMEMORY_H

#include "Launch/Launcher.h"

namespace tornado {

/// Where loops outside plans run: the calling thread's part of each device's
/// own table.
class ThreadMemory : public LaunchMemory {
public:
  explicit ThreadMemory(DeviceDriver *device = nullptr,
                        DevicePointers pointers = {},
                        const WorkerGrid *grid = nullptr)
      : LaunchMemory({.device = device,
                      .grid = grid,
                      .locksDevice = true,
                      .pointers = std::move(pointers)}) {}

  const Observer &observer() const override { return Observer::ofProcess(); }
  void turnTo(DeviceDriver &device) override;
  bool isCurrent(const PreparedLaunch &launch) override;
  void admit(PreparedLaunch &launch) override;
  void runWhole(PreparedLaunch &launch, const abi::U64 *values,
                abi::U64 *results) override;
  bool recover(PreparedLaunch &launch, const Failure &failure) override;
  void runBatches(PreparedLaunch &launch, const abi::U64 *values,
                  abi::U64 *results) override;
};

} // namespace tornado

#endif // TORNADO_RUNTIME_LAUNCH_THREADMEMORY_H
