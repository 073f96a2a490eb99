// Finds footprints while some of the thread's data may be on a device.

#ifndef TORNADO_RUNTIME_LAUNCH_INSPECTION_H
#define TORNADO_RUNTIME_LAUNCH_INSPECTION_H

#include "Footprint/Footprint.h"

namespace tornado {

/// The calling thread's view of host memory.
extern const HostMemory threadHostMemory;

/// Like findFootprint, and lets the inspector use the hooks. No device may be
/// locked.
Footprint inspect(const LoopCall &call, const HostMemory &memory);

} // namespace tornado

#endif // TORNADO_RUNTIME_LAUNCH_INSPECTION_H
