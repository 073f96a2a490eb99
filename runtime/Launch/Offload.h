// Whether a bare loop is worth a launch. The answer follows from its sizes and
// from where its data is, and never from a clock.

#ifndef TORNADO_RUNTIME_LAUNCH_OFFLOAD_H
#define TORNADO_RUNTIME_LAUNCH_OFFLOAD_H

#include "tornado/Abi.h"

namespace tornado {

/// False leaves the loop to the host, which is no fallback. No device may be
/// locked.
bool choosesDevice(const abi::Loop &loop, const abi::U64 *values);

/// Whether it has enough work to wake the host's other cores for.
bool isWorthThreads(const abi::Loop &loop, const abi::U64 *values);

} // namespace tornado

#endif // TORNADO_RUNTIME_LAUNCH_OFFLOAD_H
