// Host code that no attribute marks goes to the device only to spare its data
// the way back. See abi::Loop::isFollower.

#ifndef TORNADO_RUNTIME_LAUNCH_FOLLOWERS_H
#define TORNADO_RUNTIME_LAUNCH_FOLLOWERS_H

#include "tornado/Abi.h"

namespace tornado {

/// As tornado_launch. It reports nothing when it leaves the work to the host.
/// Throws only DataLost.
bool follow(const abi::Loop &loop, const abi::U64 *values, abi::U64 *results);

} // namespace tornado

#endif // TORNADO_RUNTIME_LAUNCH_FOLLOWERS_H
