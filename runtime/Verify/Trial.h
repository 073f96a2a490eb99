// TORNADO_VERIFY puts each launch on trial. The device runs it on copies, and
// the scalars that the stub stores are undone. The stub then lets the original
// loop run, and the two outcomes are compared. The program goes on with the
// host's.

#ifndef TORNADO_RUNTIME_VERIFY_TRIAL_H
#define TORNADO_RUNTIME_VERIFY_TRIAL_H

#include "Drivers/DeviceDriver.h"
#include "tornado/Abi.h"

namespace tornado {

/// Whether a stub should silently decline: its loops have trials of their own,
/// or it is part of the host's side of one.
bool isLeftToTrials(const abi::Loop &loop);

/// Runs the device's side. Throws Failure, with nothing changed, if it cannot.
void startTrial(const abi::Loop &loop, DeviceDriver &device,
                const abi::U64 *values, abi::U64 *results);

} // namespace tornado

#endif // TORNADO_RUNTIME_VERIFY_TRIAL_H
