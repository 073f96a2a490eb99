// Loads drivers on demand and chooses among their devices.

#ifndef TORNADO_RUNTIME_DRIVERS_REGISTRY_H
#define TORNADO_RUNTIME_DRIVERS_REGISTRY_H

#include "Drivers/DeviceDriver.h"

namespace tornado {

/// Where a loop with that code runs unless it is placed. Throws Failure when
/// there is no such device, and Error when TORNADO_DEVICE names none.
DeviceDriver &selectDevice(abi::Note code);

/// Likewise, where the program's loops would.
DeviceDriver &selectDevice();

/// Those that can be opened.
std::vector<DeviceDriver *> devicesOf(Backend backend);

/// Those of every back end that TORNADO_BACKEND allows.
std::vector<DeviceDriver *> allDevices();

/// Throws Error, listing the devices, if there is no such one.
DeviceDriver &deviceAt(long long backend, long long index);

/// The GPU that has some CudaBlock. Throws Failure if it may not be used.
DeviceDriver &cudaDevice(unsigned index);

/// The text of `tornado --devices`.
[[gnu::visibility("default")]] std::string describeDevices();

} // namespace tornado

#endif // TORNADO_RUNTIME_DRIVERS_REGISTRY_H
