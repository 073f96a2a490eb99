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
  if (const std::optional<DeviceId> id = Options::get().device) {
    if (id->index < devices.size())
      return *devices[id->index];
    throw Error(concat(
        "TORNADO_DEVICE is '", static_cast<int>(id->backend), ":", id->index,
        "', but the devices of that back end are ",
        listOf(devices, [](const auto &device) { return device->info.id(); })));
  }
  const bool hasGpu = std::ranges::any_of(
      devices, [](const auto &device) { return device->info.isGpu; });
  std::vector<DeviceDriver *> best;
  for (const auto &device : devices)
    if (device->info.isGpu == hasGpu)
      best.push_back(device.get());
  return *best[Options::get().localRank % best.size()];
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
  const std::optional<DeviceId> chosen = Options::get().device;
  for (const Backend backend :
       chosen ? std::vector{chosen->backend} : allowedBackends()) {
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

std::vector<DeviceDriver *> devicesOf(Backend backend) {
  std::vector<DeviceDriver *> found;
  for (const auto &device : driverOf(backend).devices)
    found.push_back(device.get());
  return found;
}

std::vector<DeviceDriver *> allDevices() {
  std::vector<DeviceDriver *> all;
  for (const Backend backend : allowedBackends())
    std::ranges::copy(devicesOf(backend), std::back_inserter(all));
  return all;
}

DeviceDriver &deviceAt(long long backend, long long index) {
  for (const Backend allowed : allowedBackends())
    if (static_cast<int>(allowed) == backend)
      if (const DeviceList &devices = driverOf(allowed).devices;
          index >= 0 && index < std::ssize(devices))
        return *devices[index];
  const std::string valid = listOf(allDevices(), [](DeviceDriver *device) {
    return concat(device->info.id(), " (", device->info.name, ")");
  });
  throw Error(concat("there is no device '", backend, ":", index, "'; ",
                     valid.empty()
                         ? "'tornado --devices' says why there is none"
                         : "use one of " + valid));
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

} // namespace tornado
