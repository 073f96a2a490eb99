// Which of a loop's code a device can run at all.

#ifndef TORNADO_RUNTIME_LAUNCH_CAPABILITIES_H
#define TORNADO_RUNTIME_LAUNCH_CAPABILITIES_H

#include "Drivers/DeviceDriver.h"

namespace tornado {

/// Throws Failure, naming what is missing, unless the device can run the loop.
void checkCapabilities(const abi::Loop &loop, const DeviceInfo &device);

/// Whether the device has what the loop needs, and the loop has code for it.
bool canRun(const abi::Loop &loop, const DeviceInfo &device);

/// The text of the best image that the device can load. Null if there is none.
const char *sourceOf(const abi::Launch &launch, const DeviceInfo &device);

/// Why that is null.
std::string describeMissingSource(const abi::Launch &launch,
                                  const DeviceInfo &device);

} // namespace tornado

#endif // TORNADO_RUNTIME_LAUNCH_CAPABILITIES_H
