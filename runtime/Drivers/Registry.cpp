#include "Drivers/Registry.h"

#include "Drivers/EmbeddedCode.h"
#include "Drivers/Host/Process.h"
#include "Support/Failure.h"
#include "Support/Options.h"

#include <map>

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
    checkNotForked();
    if (Options::get().offload == Offload::Never)
      throw Failure("TORNADO_OFFLOAD is 'never'");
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

/// Empty if nothing keeps the device from running the code.
std::string obstacleTo(DeviceDriver &device, abi::Note code) try {
  if (device.info.backend == Backend::PTX &&
      code.ptxTarget > device.info.ptxTarget)
    return concat("it is ", device.info.version,
                  ", and the program was built for sm_", code.ptxTarget);
  const DeviceScope scope(device);
  return "";
} catch (const Failure &failure) {
  return failure.what();
}

/// GPUs come before the others, and a GPU with a watchdog after those without.
/// MPI's ranks each start at another device of a kind.
std::vector<DeviceDriver *> byPreference(const DeviceList &devices) {
  std::vector<DeviceDriver *> order;
  for (const bool isGpu : {true, false}) {
    const auto first = std::ssize(order);
    for (const bool hasWatchdog : {false, true})
      for (const auto &device : devices)
        if (device->info.isGpu == isGpu &&
            device->info.hasWatchdog == hasWatchdog)
          order.push_back(&device->current());
    if (const std::span kind = std::span(order).subspan(first); !kind.empty())
      std::ranges::rotate(kind, kind.begin() +
                                    Options::get().localRank % kind.size());
  }
  return order;
}

DeviceDriver &namedDevice(const DeviceList &devices, DeviceId id) {
  if (id.index < devices.size())
    return devices[id.index]->current();
  throw Error(concat(
      "TORNADO_DEVICE is '", static_cast<int>(id.backend), ":", id.index,
      "', but the devices of that back end are ",
      listOf(devices, [](const auto &device) { return device->info.id(); })));
}

class Selection {
public:
  /// A back end that all of a program's loops have comes first, so that their
  /// data can stay on one device. Throws Failure if no device runs `own`.
  DeviceDriver &select(abi::Note common, abi::Note own) {
    checkNotForked();
    for (const abi::Note code : {commonCode(common, own), own})
      for (const Backend backend : {Backend::PTX, Backend::OpenCL})
        if (DeviceDriver *device = search(backend, code))
          return *device;
    std::string text;
    for (const auto &[backend, problem] : problems)
      text +=
          concat(text.empty() ? "" : ". ", backendName(backend), ": ", problem);
    throw Failure("there is no device (" + text + ")");
  }

  /// Why devices were passed over.
  std::map<const DeviceDriver *, std::string> obstacles;

private:
  DeviceDriver *search(Backend backend, abi::Note code) {
    const Options &options = Options::get();
    if ((options.backend && options.backend != backend) ||
        (options.device && options.device->backend != backend))
      return nullptr;
    if (!(backend == Backend::OpenCL ? code.hasOpenCL : code.ptxTarget)) {
      problems[backend] = "the program was built without this back end";
      return nullptr;
    }
    const LoadedDriver &driver = driverOf(backend);
    if (driver.devices.empty()) {
      problems[backend] = driver.problem;
      return nullptr;
    }
    if (options.device)
      return &namedDevice(driver.devices, *options.device);
    for (DeviceDriver *device : byPreference(driver.devices)) {
      const std::string obstacle = obstacleTo(*device, code);
      if (obstacle.empty())
        return device;
      obstacles[device] = obstacle;
      problems[backend] =
          concat("device ", device->info.id(), " cannot be used: ", obstacle);
    }
    return nullptr;
  }

  std::map<Backend, std::string> problems;
};

/// Once a loop has a device, loading a library no longer moves the default.
ProgramCode programCode(bool settles) {
  static std::atomic<bool> isSettled;
  if (!settles && !isSettled)
    return ProgramCode::find();
  static const ProgramCode settled = ProgramCode::find();
  isSettled = true;
  return settled;
}

DeviceDriver &selectForProgram(Selection &selection) {
  const ProgramCode program = programCode(/*settles=*/false);
  return selection.select(program.common, program.any);
}

std::string describe(const DeviceInfo &info, bool isDefault) {
  constexpr std::uint64_t kibibyte = 1024, mebibyte = kibibyte * kibibyte;
  const char *other = info.isCpu ? "CPU" : "accelerator";
  return concat("  ", info.id(), "  ", info.name, isDefault ? " (default)" : "",
                "\n       ", info.isGpu ? "GPU" : other, " with ",
                info.computeUnits, " compute units; ", info.platform, "; ",
                info.version,
                info.hasWatchdog ? "; a watchdog ends long kernels" : "",
                "\n       memory: ", info.globalMemory / mebibyte,
                " MiB global, ", info.maxAllocation / mebibyte,
                " MiB per buffer, ", info.localMemory / kibibyte,
                " KiB local\n       work-group: ", info.maxGroupSize,
                " items, at most [", info.maxGroupShape[0], ", ",
                info.maxGroupShape[1], ", ", info.maxGroupShape[2], "]\n");
}

} // namespace

DeviceDriver &selectDevice(abi::Note code) {
  return Selection().select(programCode(/*settles=*/true).common, code);
}

DeviceDriver &selectDevice() {
  Selection selection;
  return selectForProgram(selection);
}

std::vector<DeviceDriver *> devicesOf(Backend backend) {
  std::vector<DeviceDriver *> found;
  for (const auto &device : driverOf(backend).devices)
    if (obstacleTo(device->current(), {}).empty())
      found.push_back(&device->current());
  return found;
}

std::vector<DeviceDriver *> allDevices() {
  std::vector<DeviceDriver *> all;
  for (const Backend backend : allowedBackends())
    for (const auto &device : driverOf(backend).devices)
      all.push_back(&device->current());
  return all;
}

DeviceDriver &deviceAt(long long backend, long long index) {
  for (const Backend allowed : allowedBackends())
    if (static_cast<int>(allowed) == backend)
      if (const DeviceList &devices = driverOf(allowed).devices;
          index >= 0 && index < std::ssize(devices))
        return devices[index]->current();
  const std::string valid = listOf(allDevices(), [](DeviceDriver *device) {
    return concat(device->info.id(), " (", device->info.name, ")");
  });
  throw Error(concat("there is no device '", backend, ":", index, "'; ",
                     valid.empty()
                         ? "'tornado --devices' says why there is none"
                         : "use one of " + valid));
}

DeviceDriver &cudaDevice(unsigned index) {
  if (Options::get().backend == Backend::OpenCL)
    throw Failure("TORNADO_BACKEND is 'opencl'");
  const LoadedDriver &driver = driverOf(Backend::PTX);
  if (index >= driver.devices.size())
    throw Failure(driver.problem);
  return driver.devices[index]->current();
}

std::string describeDevices() {
  Selection selection;
  const DeviceDriver *chosen = [&]() -> DeviceDriver * {
    try {
      return &selectForProgram(selection);
    } catch (const Failure &) {
      return nullptr;
    }
  }();
  std::string text;
  for (const Backend backend : allowedBackends()) {
    const LoadedDriver &driver = driverOf(backend);
    text += concat("Driver ", static_cast<int>(backend), ": ",
                   backendName(backend), "\n");
    if (driver.devices.empty())
      text += "  no device: " + driver.problem + "\n";
    for (const auto &device : driver.devices) {
      text += describe(device->info, device.get() == chosen);
      if (selection.obstacles.contains(device.get()))
        text += concat(
            "       cannot be used: ", selection.obstacles[device.get()], "\n");
    }
  }
  return text;
}

} // namespace tornado
