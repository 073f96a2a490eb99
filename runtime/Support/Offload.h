#ifndef TORNADO_RUNTIME_SUPPORT_OFFLOAD_H
#define TORNADO_RUNTIME_SUPPORT_OFFLOAD_H

#include "Support/Options.h"

namespace tornado {

/// What holds for the calling thread's next bare loop.
/// See abi::Loop::isInstrumented.
Offload offloadMode(bool isInstrumented);

/// Has the calling thread's stubs ask about each loop again, however small.
void forgetSmallWork();

} // namespace tornado

#endif // TORNADO_RUNTIME_SUPPORT_OFFLOAD_H
