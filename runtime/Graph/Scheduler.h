// Builds a loop's kernels for a device, and chooses their launch sizes.

#ifndef TORNADO_RUNTIME_GRAPH_SCHEDULER_H
#define TORNADO_RUNTIME_GRAPH_SCHEDULER_H

#include "Graph/KernelCache.h"
#include "Graph/Variants.h"
#include "tornado/Grid.h"

namespace tornado {

/// Throws Failure, naming what is missing, unless the device can run the loop.
void checkCapabilities(const abi::Loop &loop, const DeviceInfo &device);

/// Whether the device has what the loop needs, and the loop has code for it.
bool canRun(const abi::Loop &loop, const DeviceInfo &device);

/// Null if the program was built without the device's back end.
const char *sourceOf(const abi::Variant &variant, const DeviceInfo &device);

/// Sets the geometries and the chunk of a record whose kernels are set. They
/// depend on the trip counts and the device alone, so sums are reproducible.
void fitGeometry(LaunchRecord &record, const abi::Variant &variant,
                 const DeviceInfo &device, const WorkerGrid *grid = nullptr);

/// Throws Error if the device has no work-groups of that shape.
void checkGrid(const WorkerGrid &grid, const DeviceInfo &device);

/// What a launch depends on besides its loop and values.
struct LaunchContext {
  DeviceDriver &device;
  KernelCache &kernels;
  const Observer &observer;
  const WorkerGrid *grid = nullptr;
};

/// All of the above: gives a record its variant, kernels and geometry.
void schedule(LaunchRecord &record, const Footprint &footprint, Sharing sharing,
              const LaunchContext &context);

} // namespace tornado

#endif // TORNADO_RUNTIME_GRAPH_SCHEDULER_H
