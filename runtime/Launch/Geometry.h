// The number and shape of a launch's work-groups. They depend on the sizes and
// the device alone, so sums are reproducible.

#ifndef TORNADO_RUNTIME_LAUNCH_GEOMETRY_H
#define TORNADO_RUNTIME_LAUNCH_GEOMETRY_H

#include "Abi/Formulas.h"
#include "Drivers/DeviceDriver.h"
#include "Footprint/Footprint.h"
#include "tornado/Grid.h"

namespace tornado {

/// A CPU device takes private memory from a thread's stack.
inline constexpr std::uint64_t maxPrivateBytesOnCpu = 1 << 20;

/// The axis along which a launch lays a dimension of its loop.
unsigned axisOf(const abi::Launch &launch, abi::U32 dimension);

inline bool followsGrid(const abi::Launch &launch) {
  return !(launch.flags & (abi::FixedGroup | abi::Combines));
}

/// The kernel must allow the size of a FixedGroup.
Geometry fitGeometry(const abi::Launch &launch, const Kernel &kernel,
                     const LoopCall &call, Formulas &formulas,
                     const DeviceInfo &device, const WorkerGrid *grid,
                     std::uint64_t mostItems = UINT64_MAX);

/// Throws Error if the device has no work-groups of that shape.
void checkGrid(const WorkerGrid &grid, const DeviceInfo &device);

} // namespace tornado

#endif // TORNADO_RUNTIME_LAUNCH_GEOMETRY_H
