#ifndef TORNADO_RUNTIME_LAUNCH_WINNERS_H
#define TORNADO_RUNTIME_LAUNCH_WINNERS_H

#include "Launch/Scheduler.h"

namespace tornado {

/// What --tune has found fastest for one loop, in this process or an earlier
/// one. Calls share an entry if each of their counts has as many bits.
class Winners {
public:
  std::optional<Preference> find(const DeviceInfo &device,
                                 const LoopCall &call);
  void add(const DeviceInfo &device, const LoopCall &call,
           const Preference &winner);

  /// True only the first time in a process that it is asked about such a call.
  bool claimTuning(const DeviceInfo &device, const LoopCall &call);

private:
  /// By the sizes.
  using Table = std::map<std::string, Preference>;

  Table &tableOf(const DeviceInfo &device, const abi::Loop &loop);

  std::mutex mutex;
  std::map<const DeviceInfo *, Table> tables;
  std::set<std::pair<const DeviceInfo *, std::string>> tuned;
};

} // namespace tornado

#endif // TORNADO_RUNTIME_LAUNCH_WINNERS_H
