#include "Support/Offload.h"

#include "Support/KernelTimers.h"
#include "tornado/AbiCalls.h"

__thread tornado::abi::U64 tornado_small_work = 0;

namespace tornado {

Offload offloadMode(bool isInstrumented) {
  const Options &options = Options::get();
  if (options.offload)
    return *options.offload;
  if (options.fallback == FallbackPolicy::Error || options.verify ||
      hasKernelTimer())
    return Offload::Always;
  return isInstrumented ? Offload::Never : Offload::Auto;
}

void forgetSmallWork() { tornado_small_work = 0; }

} // namespace tornado
