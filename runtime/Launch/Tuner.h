#ifndef TORNADO_RUNTIME_LAUNCH_TUNER_H
#define TORNADO_RUNTIME_LAUNCH_TUNER_H

#include "Launch/Scheduler.h"

namespace tornado {

/// Times a bare loop's legal schedules and sizes of group on copies of its
/// data, and keeps the winner, unless that has been done for such sizes. It
/// leaves alone a loop with results, whose bits would change, and one that can
/// print or stop. No device may be locked.
void tune(const LoopCall &call, const abi::U64 *values,
          const LaunchContext &context);

} // namespace tornado

#endif // TORNADO_RUNTIME_LAUNCH_TUNER_H
