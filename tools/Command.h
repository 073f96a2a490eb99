// A command line that a tool shows, or becomes.

#ifndef TORNADO_TOOLS_COMMAND_H
#define TORNADO_TOOLS_COMMAND_H

#include <string>
#include <vector>

namespace tornado {

using Words = std::vector<std::string>;

struct Command {
  std::vector<std::pair<std::string, std::string>> environment;
  Words words;

  /// As a POSIX shell would take it.
  std::string text() const;
  void exportEnvironment() const;
  /// Replaces this process. Throws std::system_error if it cannot.
  [[noreturn]] void execute() const;
  /// Waits for it, and says whether it succeeded.
  bool run() const;
};

} // namespace tornado

#endif // TORNADO_TOOLS_COMMAND_H
