// How messages name a loop, and say that it runs on the host. The original loop
// stays in the object, and the stub runs it when the runtime falls back.

#ifndef TORNADO_RUNTIME_ABI_FALLBACK_H
#define TORNADO_RUNTIME_ABI_FALLBACK_H

#include "Support/Observer.h"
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

/// The observer's task, or else the loop, or else the host code between loops.
std::string ownerOf(const Observer &observer, const abi::Loop *loop);

} // namespace tornado

#endif // TORNADO_RUNTIME_ABI_FALLBACK_H
