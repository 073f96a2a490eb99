// The host driver. A loop's host code is the original loop, which stays in the
// object: the stub runs it when the runtime declines the launch.

#ifndef TORNADO_RUNTIME_DRIVERS_HOST_FALLBACK_H
#define TORNADO_RUNTIME_DRIVERS_HOST_FALLBACK_H

#include "tornado/Abi.h"

#include <atomic>
#include <string>

namespace tornado {

/// Applies TORNADO_FALLBACK. Warns only if `warned` is clear, and sets it.
void fallBackToHost(const abi::Loop &loop, const std::string &cause,
                    std::atomic<bool> &warned);

/// The error for a loop that may not fall back.
std::string describeRefusal(const abi::Loop &loop, const std::string &cause);

/// "the loop in f at file:line", for messages.
std::string describeLoop(const abi::Loop &loop);

} // namespace tornado

#endif // TORNADO_RUNTIME_DRIVERS_HOST_FALLBACK_H
