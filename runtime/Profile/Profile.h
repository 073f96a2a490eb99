// Sums what builds, copies and kernels took, for each task.

#ifndef TORNADO_RUNTIME_PROFILE_PROFILE_H
#define TORNADO_RUNTIME_PROFILE_PROFILE_H

#include "Drivers/DeviceDriver.h"
#include "Profile/Observer.h"
#include "tornado/Version.h"

#include <deque>
#include <map>

namespace tornado {

/// One piece of work.
struct Sample {
  enum class Kind : std::uint8_t { Build, Kernel, Upload, Download, Copy };

  Kind kind;
  std::string task;
  std::string name;
  const DeviceInfo *device = nullptr;
  /// Null for a build, which runs on the host.
  const Queue *queue = nullptr;
  std::uint64_t bytes = 0;
  /// The host's part: the whole of a build, or the call that queues the work.
  Timing::Span onHost = {};
  std::unique_ptr<Timing> timing = nullptr;
};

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

class Profile {
public:
  struct Task {
    std::string name;
    Figures figures;
    std::vector<const DeviceInfo *> devices;
  };

  /// Any thread may call it. It reads only samples that are long past, so it
  /// does not make the work wait.
  void add(Sample sample);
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

/// The observer's task, or else the loop, or else the host code between loops.
std::string ownerOf(const Observer &observer, const abi::Loop *loop);

} // namespace tornado

#endif // TORNADO_RUNTIME_PROFILE_PROFILE_H
