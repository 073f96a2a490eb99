#ifndef TORNADO_TOOLS_TORNADO_CC_ARGUMENTS_H
#define TORNADO_TOOLS_TORNADO_CC_ARGUMENTS_H

#include "Command.h"

namespace tornado {

/// A command line of tornado-cc, sorted by who takes each word.
struct Arguments {
  /// Throws std::invalid_argument for a misuse of tornado-cc's own flags.
  explicit Arguments(const Words &given);

  Words forClang;
  Words forPlugin;
  /// Some input can end up in a program, so the runtime may be needed.
  bool mayLink = false;
  bool showCommand = false;
  bool help = false;
  bool version = false;

private:
  void takeOwnFlag(const std::string &given);
  void addInput(const std::string &path);
  void redirectForEmit();
  bool hasPluginFlag(std::string_view flag) const;

  std::string stage;
  /// The last -x that the user gave, and the last that Clang has been given.
  std::string chosenLanguage = "none";
  std::string currentLanguage = "none";
  unsigned inputs = 0;
};

} // namespace tornado

#endif // TORNADO_TOOLS_TORNADO_CC_ARGUMENTS_H
