// Chooses a loop's variant and launch sizes for a device.

#ifndef TORNADO_RUNTIME_GRAPH_SCHEDULER_H
#define TORNADO_RUNTIME_GRAPH_SCHEDULER_H

#include "Footprint/Dependences.h"
#include "Graph/LaunchRecord.h"

namespace tornado {

/// Throws Failure, naming what is missing, unless the device can run the loop.
void checkCapabilities(const abi::Loop &loop, const DeviceInfo &device);

/// The first of the loop's variants whose conditions hold.
const abi::Variant &chooseVariant(const LoopCall &call,
                                  const Footprint &footprint, Sharing sharing,
                                  const DeviceInfo &device);

/// Sets the geometries and the chunk of a record whose kernels are set. They
/// depend on the trip counts and the device alone, so sums are reproducible.
void fitGeometry(LaunchRecord &record, const abi::Variant &variant,
                 const DeviceInfo &device);

} // namespace tornado

#endif // TORNADO_RUNTIME_GRAPH_SCHEDULER_H
