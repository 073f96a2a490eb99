#include "Settings.h"
#include "common/Codecs.h"

#include <algorithm>
#include <charconv>
#include <stdexcept>

namespace examples {

static constexpr int minSize = 3, maxSize = 10000, maxSteps = 1000000000;
static_assert(maxSize * maxSize <= maxPixels);

static int parseNumber(const std::string &name, const std::string &text,
                       int least, int most) {
  int number = 0;
  const char *end = text.data() + text.size();
  const auto [stop, status] = std::from_chars(text.data(), end, number);
  if (status != std::errc() || stop != end || number < least || number > most)
    throw std::invalid_argument(
        name + " is '" + text + "'; use a whole number from " +
        std::to_string(least) + " to " + std::to_string(most));
  return number;
}

static bool isOption(const std::string &word) {
  return word.starts_with('-') && word.find_first_of("0123456789") != 1;
}

std::optional<Settings> parseArguments(const std::string &program, int count,
                                       char **words) {
  const std::vector<std::string> arguments(words + 1, words + count);
  if (std::ranges::count(arguments, "--help") ||
      std::ranges::count(arguments, "-h"))
    return std::nullopt;
  const std::string advice = "; see '" + program + " --help'";
  if (const auto option = std::ranges::find_if(arguments, isOption);
      option != arguments.end())
    throw std::invalid_argument("unknown option '" + *option + "'" + advice);
  if (arguments.size() > 3)
    throw std::invalid_argument("too many arguments" + advice);
  Settings settings;
  if (!arguments.empty())
    settings.size = parseNumber("size", arguments[0], minSize, maxSize);
  if (arguments.size() > 1)
    settings.steps = parseNumber("steps", arguments[1], 0, maxSteps);
  if (arguments.size() > 2)
    settings.output = arguments[2];
  return settings;
}

} // namespace examples
