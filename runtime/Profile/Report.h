// Profiles and the timeline as JSON, and the files that take them.

#ifndef TORNADO_RUNTIME_PROFILE_REPORT_H
#define TORNADO_RUNTIME_PROFILE_REPORT_H

#include "Profile/Profile.h"

namespace tornado {

/// Creates the files that the environment names, and has the loops outside
/// plans profiled if it asks. Throws Error if it cannot.
void openReports();

struct ExecutionLabel {
  std::vector<std::string> graphs;
  /// Counts a plan's executions from one.
  std::uint64_t number = 0;
};

/// A JSON object. `execution` is null for the loops outside plans.
std::string describeProfile(const Profile &profile,
                            const ExecutionLabel *execution,
                            std::chrono::nanoseconds totalTime);

/// Adds it to the profile file, if there is one.
void publishProfile(const std::string &json, bool alsoToConsole);

/// Does nothing unless there is a trace file.
void addToTimeline(const Sample &sample, Timing::Span span);

} // namespace tornado

#endif // TORNADO_RUNTIME_PROFILE_REPORT_H
