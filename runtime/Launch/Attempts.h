// A stub may need several attempts: with more memory for each iteration, or
// with fewer iterations of a search.

#ifndef TORNADO_RUNTIME_LAUNCH_ATTEMPTS_H
#define TORNADO_RUNTIME_LAUNCH_ATTEMPTS_H

#include "Abi/Abandoned.h"
#include "Launch/Launcher.h"

namespace tornado {

/// Arranges for the stub to try again, or for the host to run the loop, or
/// throws Failure.
void react(const abi::Loop &loop, const Abandoned &outcome);

/// As `launch`. Where that is taken back, it reacts and returns null.
DeviceDriver *attemptLaunch(LaunchMemory &memory, LaunchCache &cache,
                            const abi::Loop &loop, const abi::U64 *values,
                            abi::U64 *results);

/// Whether the last attempt was taken back for good, and that is no fallback.
/// It says so once.
bool takeAbandonment();

/// Whether the stub is about to try again.
bool willRetry();

/// Whether a search has only to skip the iterations before the one that leaves.
bool isSettled(const abi::Loop &loop);

/// As tornado_ask, tornado_retries and tornado_extend_search.
abi::U64 answer(const abi::Loop &loop, abi::Question question);
bool takeRetry();
bool extendSearch(bool starts);

} // namespace tornado

#endif // TORNADO_RUNTIME_LAUNCH_ATTEMPTS_H
