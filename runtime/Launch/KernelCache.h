#ifndef TORNADO_RUNTIME_LAUNCH_KERNELCACHE_H
#define TORNADO_RUNTIME_LAUNCH_KERNELCACHE_H

#include "Drivers/DeviceDriver.h"
#include "Support/Observer.h"

#include <map>

#include <set>

namespace tornado {

/// For what the disk keeps about some code on a device.
std::string cacheKeyOf(const DeviceInfo &device, std::string_view source);

/// The kernels of one loop, built when first needed.
class KernelCache {
public:
  /// A failed build is not tried again: the same Failure is thrown each time.
  /// The device must be able to load one of the launch's images.
  const Kernel &get(DeviceDriver &device, const abi::Launch &launch,
                    const Observer &observer = {},
                    const abi::Loop *loop = nullptr);

private:
  struct Built {
    std::unique_ptr<Module> module;
    std::string problem;
    std::map<const char *, std::unique_ptr<Kernel>> kernels;
  };

  std::mutex mutex;
  /// By their source and, where each kernel is built alone, its name.
  std::map<std::tuple<DeviceDriver *, const char *, const char *>, Built>
      programs;
  std::set<std::pair<DeviceDriver *, const char *>> printed;
};

} // namespace tornado

#endif // TORNADO_RUNTIME_LAUNCH_KERNELCACHE_H
