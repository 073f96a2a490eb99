#ifndef TORNADO_TOOLS_TORNADO_INVOCATION_H
#define TORNADO_TOOLS_TORNADO_INVOCATION_H

#include "Command.h"

namespace tornado {

/// The launcher's command line.
struct Invocation {
  /// Throws Error on an option or a value that is not valid.
  explicit Invocation(const Words &words);

  static std::string usage();

  /// Whether an option that sets no variable was given.
  bool has(const char *action) const;

  Command command;

private:
  void set(const std::string &variable, const std::string &value);
  void place(const std::string &word);

  Words actions;
  std::string placements;
};

} // namespace tornado

#endif // TORNADO_TOOLS_TORNADO_INVOCATION_H
