#ifndef TORNADO_DEVICE_H
#define TORNADO_DEVICE_H

#include "tornado/Error.h"

#include <cstdint>
#include <string>
#include <vector>

#pragma GCC visibility push(default)
namespace tornado {

class DeviceDriver;

inline namespace TORNADO_ABI_NAMESPACE {

/// The numbers are the first half of a `backend:device` id.
enum class Backend : std::uint8_t { OpenCL = 0, PTX = 1 };

/// A handle to a device, valid for the life of the process.
class Device {
public:
  explicit Device(DeviceDriver &driver) : driver(&driver) {}

  Backend backend() const;
  /// `backend:device`, as `tornado --device` takes it.
  std::string id() const;
  std::string name() const;
  bool isCpu() const;

  bool operator==(const Device &other) const { return driver == other.driver; }
  bool operator!=(const Device &other) const { return driver != other.driver; }

private:
  friend class ExecutionPlan;
  DeviceDriver *driver;
};

/// The devices of every back end that TORNADO_BACKEND allows.
std::vector<Device> devices();

/// Where loops run. Throws Error, with the reason, when there is no device.
Device defaultDevice();

} // namespace TORNADO_ABI_NAMESPACE
} // namespace tornado
#pragma GCC visibility pop

#endif // TORNADO_DEVICE_H
