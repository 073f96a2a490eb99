#ifndef TORNADO_RUNTIME_PLAN_DEVICETRIALS_H
#define TORNADO_RUNTIME_PLAN_DEVICETRIALS_H

#include "Drivers/DeviceDriver.h"

namespace tornado {

/// Finds the fastest device from real executions. Each gets two, and only the
/// second is timed, since the first builds kernels and moves the data.
class DeviceTrials {
public:
  explicit DeviceTrials(std::vector<DeviceDriver *> candidates)
      : candidates(std::move(candidates)) {}

  /// For the next execution. Null if no device has run one without failing.
  DeviceDriver *device() const {
    return trying < candidates.size() ? candidates[trying] : fastest;
  }

  /// A device on which something failed or fell back is out.
  void report(std::chrono::nanoseconds time, bool hasFailed) {
    if (trying == candidates.size())
      return;
    if (!hasFailed && !std::exchange(isWarm, true))
      return;
    if (!hasFailed && time < bestTime) {
      fastest = candidates[trying];
      bestTime = time;
    }
    ++trying;
    isWarm = false;
  }

private:
  std::vector<DeviceDriver *> candidates;
  std::size_t trying = 0;
  bool isWarm = false;
  DeviceDriver *fastest = nullptr;
  std::chrono::nanoseconds bestTime = std::chrono::nanoseconds::max();
};

} // namespace tornado

#endif // TORNADO_RUNTIME_PLAN_DEVICETRIALS_H
