#include "Graph/KernelCache.h"

#include "Support/Failure.h"
#include "Support/Options.h"

namespace tornado {

const Kernel &KernelCache::get(DeviceDriver &device, const char *source,
                               const char *name) {
  const std::scoped_lock lock(mutex);
  const auto [entry, isNew] = programs.try_emplace({&device, source});
  Built &built = entry->second;
  if (isNew) {
    if (Options::get().printKernel)
      printDiagnostic(source);
    try {
      built.module = device.build(source);
    } catch (const std::exception &failure) {
      built.problem = failure.what();
    }
  }
  if (!built.module)
    throw Failure(built.problem);
  std::unique_ptr<Kernel> &kernel = built.kernels[name];
  if (!kernel)
    kernel = built.module->kernel(name);
  return *kernel;
}

} // namespace tornado
