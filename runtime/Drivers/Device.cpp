// The public face of a device.

#include "tornado/Device.h"

#include "Drivers/Registry.h"

namespace tornado {

Backend Device::backend() const { return driver->info.backend; }
std::string Device::id() const { return driver->info.id(); }
std::string Device::name() const { return driver->info.name; }

bool Device::isCpu() const { return driver->info.isCpu; }

std::vector<Device> TORNADO_ABI_NAMESPACE::devices() {
  std::vector<Device> all;
  for (DeviceDriver *device : allDevices())
    all.emplace_back(*device);
  return all;
}

Device TORNADO_ABI_NAMESPACE::defaultDevice() { return Device(selectDevice()); }

} // namespace tornado
