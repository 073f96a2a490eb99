#include "Launch/KernelCache.h"

#include "Abi/Fallback.h"
#include "Drivers/Host/DriverCall.h"
#include "Drivers/Sample.h"
#include "Summary/Summary.h"
#include "Support/Failure.h"
#include "Support/Options.h"

namespace tornado {

const Kernel &KernelCache::get(DeviceDriver &device, const char *source,
                               const char *name, const Observer &observer,
                               const abi::Loop *loop) {
  const std::scoped_lock lock(mutex);
  const auto [entry, isNew] = programs.try_emplace({&device, source});
  Built &built = entry->second;
  if (Options::get().printKernel
          ? isNew
          : observer.printedKernels &&
                observer.printedKernels->insert(source).second)
    printDiagnostic(source);
  const summary::Charge charge(summary::Column::Build, loop);
  const DeviceScope scope(device);
  if (!built.module && built.problem.empty()) {
    const Clock::time_point start = Clock::now();
    try {
      const DriverCall call(DriverCall::Compiling);
      built.module = device.build(source);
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
    kernel = built.module->kernel(name);
  }
  return *kernel;
}

} // namespace tornado
