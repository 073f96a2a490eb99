#ifndef TORNADO_RUNTIME_LAUNCH_BAREKERNEL_H
#define TORNADO_RUNTIME_LAUNCH_BAREKERNEL_H

#include "Footprint/Footprint.h"
#include "Launch/DevicePointers.h"
#include "tornado/BareKernel.h"
#include "tornado/Grid.h"

namespace tornado {

WorkerGrid gridOf(const detail::BareKernel &kernel);

/// Each root reaches all of the array that it points to.
Footprint findFootprint(const detail::BareKernel &kernel, const LoopCall &call);

/// Declines silently wherever the algorithm's loops would do better, or would
/// say why they cannot run.
bool launchBareKernel(detail::BareKernel &kernel, const abi::Loop &loop,
                      const abi::U64 *values, const DevicePointers &pointers);

} // namespace tornado

#endif // TORNADO_RUNTIME_LAUNCH_BAREKERNEL_H
