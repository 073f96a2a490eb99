// The command line that heat and heat-mpi share.

#ifndef TORNADO_EXAMPLES_HEAT_SETTINGS_H
#define TORNADO_EXAMPLES_HEAT_SETTINGS_H

#include <iosfwd>
#include <optional>
#include <string>

namespace examples {

struct Settings {
  int size = 768;
  int steps = 1000;
  std::string output = "heat.png";
};

/// What --help says of a program.
struct Description {
  const char *name, *purpose, *notes;
};

/// Nothing, if the words ask for help, which is then written. Throws
/// std::invalid_argument.
std::optional<Settings> parseArguments(const Description &program, int count,
                                       char **words, std::ostream &help);

} // namespace examples

#endif // TORNADO_EXAMPLES_HEAT_SETTINGS_H
