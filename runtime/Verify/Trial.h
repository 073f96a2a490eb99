// TORNADO_VERIFY puts each launch on trial. The device runs it on copies, and
// the scalars that the stub stores are undone. The stub then lets the original
// loop run, and the two outcomes are compared. The program goes on with the
// host's.

#ifndef TORNADO_RUNTIME_VERIFY_TRIAL_H
#define TORNADO_RUNTIME_VERIFY_TRIAL_H

#include "Drivers/DeviceDriver.h"
#include "tornado/AbiCalls.h"

namespace tornado {

/// Whether a stub should silently fall back: its loops have trials of their
/// own, or it is part of the host's side of one.
bool isLeftToTrials(const abi::Loop &loop);

/// Whether --verify compares the loop's launches. It cannot if one call takes
/// several, or if more than one outcome is right.
bool takesTrials(const abi::Loop &loop);

/// Runs the device's side, on the loop's default unless it is `placed`. It
/// calls `expectHostLoop` first. False if the loop has no iterations. Throws
/// Failure, with nothing changed, if it cannot.
bool startTrial(const abi::Loop &loop, DeviceDriver *placed,
                const abi::U64 *values, abi::U64 *results,
                const std::function<void()> &expectHostLoop);

/// The stub is about to store a result. Like those below, it does nothing
/// unless the thread has a trial under way.
void noteTrialStore(const char *name, Range range, bool isFloat) noexcept;

/// Puts back what the stub has stored. False if the loop is not on trial.
bool undoTrial(const abi::Loop &loop) noexcept;

/// Compares the outcomes, once the original loop has run.
void endTrial(const abi::Loop &loop) noexcept;

} // namespace tornado

#endif // TORNADO_RUNTIME_VERIFY_TRIAL_H
