// What differs for a kernel that the user has written: its grid is given, and
// so is its memory. Each misuse throws Error, since no host can run it instead.

#ifndef TORNADO_RUNTIME_LAUNCH_THREADLEVEL_H
#define TORNADO_RUNTIME_LAUNCH_THREADLEVEL_H

#include "Drivers/DeviceDriver.h"
#include "Footprint/Footprint.h"
#include "tornado/Grid.h"

namespace tornado {

/// The user's, or else a usual one.
Size3 groupSizeOf(const WorkerGrid &grid);

/// Unless `isCooperative`, the last groups may overhang the grid.
Geometry placeThreads(const WorkerGrid *grid, bool isCooperative,
                      const Kernel &kernel, const DeviceInfo &device);

void checkLocalMemory(std::uint64_t bytes, const DeviceInfo &device);

/// Each root reaches all of the named memory that it points into, all of its
/// variable, or all of its block among `onDevice`.
Footprint findNamedFootprint(const LoopCall &call,
                             const std::vector<Range> &onDevice);

} // namespace tornado

#endif // TORNADO_RUNTIME_LAUNCH_THREADLEVEL_H
