#ifndef TORNADO_RUNTIME_SUPPORT_FAILURE_H
#define TORNADO_RUNTIME_SUPPORT_FAILURE_H

#include "tornado/Error.h"

#include <sstream>
#include <string>

namespace tornado {

/// The device cannot run a loop, and the host's data is as it was.
class Failure : public Error {
public:
  using Error::Error;
};

/// A device has failed, and the host can no longer do its work instead.
class DataLost : public Error {
public:
  using Error::Error;
};

inline DataLost lostData(const std::exception &cause) {
  if (const auto *known = dynamic_cast<const DataLost *>(&cause))
    return *known;
  return DataLost(
      std::string("the device lost the only current copy of some data: ") +
      cause.what());
}

/// Its iterations may depend on each other, so one thread must run them.
class NotParallel : public Failure {
public:
  using Failure::Failure;
};

/// The device has no room. Smaller pieces of the work may fit.
class NoRoom : public Failure {
public:
  using Failure::Failure;
};

template <typename... Parts>
std::string concat(const Parts &...parts) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  (text << ... << parts);
  return text.str();
}

/// What `describe` makes of each item, with commas between.
template <typename Items, typename Describe>
std::string listOf(const Items &items, Describe describe) {
  std::string text;
  for (const auto &item : items)
    text += concat(text.empty() ? "" : ", ", describe(item));
  return text;
}

/// Writes to stderr in one call, so that threads do not interleave.
void printDiagnostic(const std::string &text);

/// Ends the process with an error message and status 1, after flushing output.
[[noreturn]] void stopProgram(const std::string &message);

} // namespace tornado

#endif // TORNADO_RUNTIME_SUPPORT_FAILURE_H
