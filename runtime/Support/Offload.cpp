#include "Support/Offload.h"

#include "Support/KernelTimers.h"
#include "tornado/Abi.h"

__thread tornado::abi::U64 tornado_small_work = 0;

namespace tornado {

Offload offloadMode() {
  const Options &options = Options::get();
  if (options.offload)
    return *options.offload;
  return options.fallback == FallbackPolicy::Error || options.verify ||
                 hasKernelTimer()
             ? Offload::Always
             : Offload::Auto;
}

void forgetSmallWork() { tornado_small_work = 0; }

} // namespace tornado
