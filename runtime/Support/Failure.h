#ifndef TORNADO_RUNTIME_SUPPORT_FAILURE_H
#define TORNADO_RUNTIME_SUPPORT_FAILURE_H

#include "tornado/Tornado.h"

#include <sstream>
#include <string>

namespace tornado {

/// The device cannot run a loop, and the host's data is as it was.
class Failure : public Error {
public:
  using Error::Error;
};

template <typename... Parts>
std::string concat(const Parts &...parts) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  (text << ... << parts);
  return text.str();
}

/// Writes to stderr in one call, so that threads do not interleave.
void printDiagnostic(const std::string &text);

/// Ends the process with an error message and status 1, after flushing output.
[[noreturn]] void stopProgram(const std::string &message);

} // namespace tornado

#endif // TORNADO_RUNTIME_SUPPORT_FAILURE_H
