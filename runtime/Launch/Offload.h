// Whether a bare loop is worth a launch. The answer follows from its sizes and
// from where its data is, and never from a clock.

#ifndef TORNADO_RUNTIME_LAUNCH_OFFLOAD_H
#define TORNADO_RUNTIME_LAUNCH_OFFLOAD_H

#include "Footprint/Footprint.h"

namespace tornado {

/// Costs are in the units of abi::Loop::workValue, of which a core does about
/// four in a nanosecond. This is that of a launch, and the wait for it.
inline constexpr std::uint64_t launchCost = 1 << 15;
/// A loop with this much work always goes to the device, where its data stays
/// for those that follow.
inline constexpr std::uint64_t largeWork = 1 << 24;
inline constexpr std::uint64_t bytesPerUnit = 3;

struct RootUse {
  Range range;
  bool isWritten = false;
};

/// A quick guess for each root, and then for all rows. It is not safe to copy.
std::vector<RootUse> estimateUse(const LoopCall &call);

/// False leaves the loop to the host, which is no fallback. No device may be
/// locked.
bool choosesDevice(const abi::Loop &loop, const abi::U64 *values);

/// Whether it has enough work to wake the host's other cores for.
bool isWorthThreads(const abi::Loop &loop, const abi::U64 *values);

} // namespace tornado

#endif // TORNADO_RUNTIME_LAUNCH_OFFLOAD_H
