// What --summary prints at exit: how each loop was scheduled, and why.

#ifndef TORNADO_RUNTIME_LAUNCH_SUMMARY_H
#define TORNADO_RUNTIME_LAUNCH_SUMMARY_H

#include "tornado/Abi.h"

#include <span>
#include <string>
#include <vector>

namespace tornado {

class Summary {
public:
  /// `schedules` has one for each stage, or none if no variant could run.
  /// `failedAssumption` may be null.
  void add(const abi::Loop &loop,
           std::span<const abi::Schedule *const> schedules,
           const char *failedAssumption);

  std::string describe() const;

private:
  /// It holds text, since a loop's library may be unloaded.
  struct Entry {
    std::string loop;
    std::vector<std::string> lines;
  };

  std::vector<Entry> entries;
};

/// Adds to the process's summary, if the environment asks for one.
void summarize(const abi::Loop &loop,
               std::span<const abi::Schedule *const> schedules,
               const char *failedAssumption);

} // namespace tornado

#endif // TORNADO_RUNTIME_LAUNCH_SUMMARY_H
