#include "Drivers/Registry.h"

#include "Drivers/Host/Process.h"
#include "Support/Failure.h"
#include "Support/Options.h"

namespace tornado {
namespace {

struct LoadedDriver {
  DeviceList devices;
  /// Why there are no devices.
  std::string problem;
};

/// Never destroyed: a driver may be gone by the time destructors run.
const LoadedDriver &load(DeviceList (*find)()) {
  noteDriverInUse();
  auto *driver = new LoadedDriver;
  try {
    driver->devices = find();
  } catch (const Failure &failure) {
    driver->problem = failure.what();
  }
  return *driver;
}

const LoadedDriver &driverOf(Backend backend) {
  if (backend == Backend::OpenCL) {
    static const LoadedDriver &opencl = load(findOpenCLDevices);
    return opencl;
  }
  static const LoadedDriver &cuda = load(findCudaDevices);
  return cuda;
}

std::vector<Backend> allowedBackends() {
  if (const std::optional<Backend> chosen = Options::get().backend)
    return {*chosen};
  return {Backend::OpenCL, Backend::PTX};
}

DeviceDriver &choose(const DeviceList &devices) {
  if (const std::optional<unsigned> index = Options::get().deviceIndex) {
    if (*index < devices.size())
      return *devices[*index];
    std::string valid;
    for (const auto &device : devices)
      valid += concat(valid.empty() ? "" : ", ", device->info.id());
    throw Error(concat("TORNADO_DEVICE is '",
                       static_cast<int>(devices[0]->info.backend), ":", *index,
                       "', but the devices of that back end are ", valid));
  }
  const auto gpu = std::ranges::find_if(
      devices, [](const auto &device) { return device->info.isGpu; });
  return gpu == devices.end() ? *devices.front() : **gpu;
}

std::string describe(const DeviceInfo &info, bool isDefault) {
  constexpr std::uint64_t kibibyte = 1024, mebibyte = kibibyte * kibibyte;
  const char *other = info.isCpu ? "CPU" : "accelerator";
  return concat("  ", info.id(), "  ", info.name, isDefault ? " (default)" : "",
                "\n       ", info.isGpu ? "GPU" : other, " with ",
                info.computeUnits, " compute units; ", info.platform, "; ",
                info.version, "\n       memory: ", info.globalMemory / mebibyte,
                " MiB global, ", info.maxAllocation / mebibyte,
                " MiB per buffer, ", info.localMemory / kibibyte,
                " KiB local\n       work-group: ", info.maxGroupSize,
                " items, at most [", info.maxGroupShape[0], ", ",
                info.maxGroupShape[1], ", ", info.maxGroupShape[2], "]\n");
}

} // namespace

DeviceDriver &selectDevice(bool hasOpenCL, bool hasPtx) {
  std::string problems;
  for (const Backend backend : allowedBackends()) {
    std::string problem = "the program was built without this back end";
    if (backend == Backend::OpenCL ? hasOpenCL : hasPtx) {
      const LoadedDriver &driver = driverOf(backend);
      if (!driver.devices.empty())
        return choose(driver.devices);
      problem = driver.problem;
    }
    problems += concat(problems.empty() ? "" : ". ", backendName(backend), ": ",
                       problem);
  }
  throw Failure("there is no device (" + problems + ")");
}

std::string describeDevices() {
  std::string text;
  for (const Backend backend : allowedBackends()) {
    const LoadedDriver &driver = driverOf(backend);
    text += concat("Driver ", static_cast<int>(backend), ": ",
                   backendName(backend), "\n");
    if (driver.devices.empty())
      text += "  no device: " + driver.problem + "\n";
    for (const auto &device : driver.devices)
      text += describe(device->info, device.get() == &selectDevice(true, true));
  }
  return text;
}

Backend Device::backend() const { return driver->info.backend; }
std::string Device::id() const { return driver->info.id(); }
std::string Device::name() const { return driver->info.name; }

bool Device::isCpu() const { return driver->info.isCpu; }

std::vector<Device> devices() {
  std::vector<Device> all;
  for (const Backend backend : allowedBackends())
    for (const auto &device : driverOf(backend).devices)
      all.emplace_back(*device);
  return all;
}

Device defaultDevice() { return Device(selectDevice(true, true)); }

} // namespace tornado
