#ifndef TORNADO_EXAMPLES_COMMON_COMMANDLINE_H
#define TORNADO_EXAMPLES_COMMON_COMMANDLINE_H

#include <CLI/CLI.hpp>

#include <iostream>

namespace examples {

/// False if the words ask for help, which is then written. Throws
/// std::invalid_argument for any misuse.
inline bool parseCommandLine(CLI::App &options, int count,
                             const char *const *words,
                             std::ostream &help = std::cout) try {
  options.parse(count, words);
  return true;
} catch (const CLI::CallForHelp &) {
  help << options.help();
  return false;
} catch (const CLI::ParseError &misuse) {
  throw std::invalid_argument(std::string(misuse.what()) + "; see '" +
                              options.get_name() + " --help'");
}

} // namespace examples

#endif // TORNADO_EXAMPLES_COMMON_COMMANDLINE_H
