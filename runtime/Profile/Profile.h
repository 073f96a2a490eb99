// Sums what builds, copies and kernels took, for each task.

#ifndef TORNADO_RUNTIME_PROFILE_PROFILE_H
#define TORNADO_RUNTIME_PROFILE_PROFILE_H

#include "Drivers/Sample.h"
#include "Support/Observer.h"
#include "tornado/Version.h"

#include <deque>
#include <map>

namespace tornado {

struct Figures {
  std::chrono::nanoseconds compile{}, kernel{}, dispatch{}, write{}, read{};
  std::uint64_t bytesIn = 0, bytesOut = 0, launches = 0;
};

inline namespace TORNADO_ABI_NAMESPACE {
namespace detail {
struct ExecutionProfile {
  Figures figures;
  std::chrono::nanoseconds totalTime{};
  std::string log;
};
} // namespace detail
} // namespace TORNADO_ABI_NAMESPACE

class Profile final : public Recorder {
public:
  struct Task {
    std::string name;
    Figures figures;
    std::vector<const DeviceInfo *> devices;
  };

  /// Any thread may call it. It reads only samples that are long past, so it
  /// does not make the work wait.
  void add(Sample &&sample) override;
  /// Reads the rest, once nothing is being added.
  void settle();

  /// Gives a task its place in the list, even if it never has any work.
  Task &taskNamed(const std::string &name);

  Figures total;
  std::deque<Task> tasks;

private:
  void read(const Sample &sample);

  std::mutex mutex;
  std::map<const Queue *, std::deque<Sample>> unread;
  std::map<std::string, Task *> byName;
};

/// Makes the profile of the loops outside plans. It is never destroyed, and is
/// reported before the drivers that have been loaded shut down.
Recorder *startProcessProfile();

} // namespace tornado

#endif // TORNADO_RUNTIME_PROFILE_PROFILE_H
