// Loads drivers on demand and chooses among their devices.

#ifndef TORNADO_RUNTIME_DRIVERS_REGISTRY_H
#define TORNADO_RUNTIME_DRIVERS_REGISTRY_H

#include "Drivers/DeviceDriver.h"

namespace tornado {

/// The device for code that was built for the given back ends. Throws Failure
/// when there is none, and Error when TORNADO_DEVICE names none.
DeviceDriver &selectDevice(bool hasOpenCL, bool hasPtx);

std::vector<DeviceDriver *> devicesOf(Backend backend);

/// Those of every back end that TORNADO_BACKEND allows.
std::vector<DeviceDriver *> allDevices();

/// Throws Error, listing the devices, if there is no such one.
DeviceDriver &deviceAt(long long backend, long long index);

/// The text of `tornado --devices`.
[[gnu::visibility("default")]] std::string describeDevices();

} // namespace tornado

#endif // TORNADO_RUNTIME_DRIVERS_REGISTRY_H
