#include "Launch/KernelCache.h"

#include "Abi/Fallback.h"
#include "Abi/Images.h"
#include "Drivers/Host/DriverCall.h"
#include "Drivers/Sample.h"
#include "Launch/Capabilities.h"
#include "Launch/DiskCache.h"
#include "Summary/Summary.h"
#include "Support/Failure.h"
#include "Support/Options.h"

namespace tornado {

/// The release decides the options of a build.
std::string cacheKeyOf(const DeviceInfo &device, std::string_view source) {
  return concat("Tornado ", TORNADO_RELEASE, " ", TORNADO_ABI_VERSION, "\n",
                device.platform, "\n", device.name, "\n", device.version, "\n",
                device.compiler, "\n", source);
}

static std::unique_ptr<Module> tryLoading(DeviceDriver &device,
                                          const std::string &binary) try {
  return device.load(binary);
} catch (const Failure &) {
  return nullptr;
}

static std::unique_ptr<Module> loadOrBuild(DeviceDriver &device,
                                           const char *source) {
  const Options &options = Options::get();
  if (options.cacheFolder.empty() ||
      (device.info.prefersOwnCache && !options.namesCache))
    return device.build(source, /*wantsBinary=*/false);
  const DiskCache cache(options.cacheFolder);
  const std::string key = cacheKeyOf(device.info, source);
  if (const std::optional<std::string> binary = cache.load(key))
    if (std::unique_ptr<Module> module = tryLoading(device, *binary))
      return module;
  std::unique_ptr<Module> module = device.build(source, cache.isWritable());
  if (!module->binary.empty())
    cache.store(key, std::exchange(module->binary, {}));
  return module;
}

const Kernel &KernelCache::get(DeviceDriver &device, const abi::Launch &launch,
                               const Observer &observer,
                               const abi::Loop *loop) {
  const char *source = sourceOf(launch, device.info), *name = launch.kernel;
  const std::scoped_lock lock(mutex);
  const bool isAlone = device.info.backend != Backend::OpenCL;
  const auto [entry, isNew] =
      programs.try_emplace({&device, source, isAlone ? name : nullptr});
  Built &built = entry->second;
  if (Options::get().printKernel
          ? isNew && printed.emplace(&device, source).second
          : observer.printedKernels &&
                observer.printedKernels->insert(source).second)
    printDiagnostic(source);
  const summary::Charge charge(summary::Column::Build, loop);
  const DeviceScope scope(device);
  if (!built.module && built.problem.empty()) {
    const Clock::time_point start = Clock::now();
    try {
      const DriverCall call(DriverCall::Compiling);
      std::string text = isAlone ? isolateKernel(source, name) : source;
      if (device.info.overlapsLaunches)
        text = withOwnWaits(std::move(text), Kernel::mostEarlyGroups);
      built.module = loadOrBuild(device, text.c_str());
    } catch (const std::exception &failure) {
      built.problem = failure.what();
    }
    if (observer.profile)
      observer.profile->add({.kind = Sample::Kind::Build,
                             .task = ownerOf(observer, loop),
                             .name = name,
                             .device = &device.info,
                             .onHost = {start, Clock::now() - start}});
  }
  if (!built.module)
    throw Failure(built.problem);
  std::unique_ptr<Kernel> &kernel = built.kernels[name];
  if (!kernel) {
    const DriverCall call(DriverCall::Compiling);
    kernel = built.module->kernel(name, launch.localBytes);
    kernel->waitsItself = device.info.overlapsLaunches;
  }
  return *kernel;
}

} // namespace tornado
