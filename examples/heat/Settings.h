// The command line that heat and heat-mpi share.

#ifndef TORNADO_EXAMPLES_HEAT_SETTINGS_H
#define TORNADO_EXAMPLES_HEAT_SETTINGS_H

#include <optional>
#include <string>

namespace examples {

struct Settings {
  int size = 768;
  int steps = 1000;
  std::string output = "heat.png";
};

inline constexpr const char *argumentsHelp = R"(
  size     Cells on each side, from 3 to 10000 (default: 768).
  steps    Time steps (default: 1000).
  output   The PNG to write (default: heat.png).
  --help

)";

/// Nothing, if they ask for help. Throws std::invalid_argument.
std::optional<Settings> parseArguments(const std::string &program, int count,
                                       char **words);

} // namespace examples

#endif // TORNADO_EXAMPLES_HEAT_SETTINGS_H
