// What the calling thread has left on a device, and the hooks through which its
// instrumented host code keeps that true. Code that is not instrumented runs
// only while its thread holds nothing, apart from the arrays of a DataRegion.

#ifndef TORNADO_RUNTIME_RESIDENCY_HOLDINGS_H
#define TORNADO_RUNTIME_RESIDENCY_HOLDINGS_H

#include "Residency/MirrorTable.h"

namespace tornado::holdings {

/// Whether the caller of `function` is instrumented. Consumes the token.
bool isCalledWithToken(const void *function);

/// Notes the thread's mirrors after a launch. The device is locked.
void record(DeviceDriver &device);

/// Whether the range is known to be safe to copy. No device is locked.
bool isAlive(Range range);

/// Brings everything back, unless it is on `keep`. No device is locked.
void release(const DeviceDriver *keep = nullptr) noexcept;

/// As the hooks of the same names do.
abi::Gap touch(abi::U64 begin, abi::U64 end, abi::Touch how) noexcept;
void prepare(const void *function, abi::U32 mayYield) noexcept;

} // namespace tornado::holdings

#endif // TORNADO_RUNTIME_RESIDENCY_HOLDINGS_H
