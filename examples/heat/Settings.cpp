#include "Settings.h"
#include "common/Codecs.h"
#include "common/CommandLine.h"

namespace examples {

static constexpr int minSize = 3, maxSize = 10000, maxSteps = 1000000000;
static_assert(maxSize * maxSize <= maxPixels);

std::optional<Settings> parseArguments(const Description &program, int count,
                                       char **words, std::ostream &help) {
  Settings settings;
  CLI::App options(program.purpose, program.name);
  options.footer(program.notes);
  options.option_defaults()->always_capture_default();
  options.add_option("size", settings.size, "Cells on each side")
      ->check(CLI::Range(minSize, maxSize));
  options.add_option("steps", settings.steps, "Time steps")
      ->check(CLI::Range(0, maxSteps));
  options.add_option("output", settings.output, "The PNG to write");
  if (!parseCommandLine(options, count, words, help))
    return std::nullopt;
  return settings;
}

} // namespace examples
