// Lets heat spread through a plate, and paints the result.

#include "Heat.h"
#include "Plate.h"
#include "common/Stopwatch.h"

#include <algorithm>
#include <charconv>
#include <iomanip>
#include <iostream>

using namespace examples;

static constexpr const char *usage = R"(usage: heat [size [steps [output]]]

Lets heat spread from a spiral through a square plate, with a stencil marked
[[tornado::parallel]] inside an ordinary time loop. Prints how long that loop
takes, with its copies to the device and back.

  size     Cells on each side, from 3 to 10000 (default: 768).
  steps    Time steps (default: 1000).
  output   The PNG to write (default: heat.png).
  --help

To choose a device: tornado --device 0:0 heat ('tornado --devices' lists them).
)";

static constexpr int minSize = 3, maxSize = 10000, maxSteps = 1000000000;
static_assert(maxSize * maxSize <= maxPixels);

namespace {

struct Settings {
  int size = 768;
  int steps = 1000;
  std::string output = "heat.png";
};

} // namespace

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

static Settings parseArguments(const std::vector<std::string> &arguments) {
  if (const auto option = std::ranges::find_if(arguments, isOption);
      option != arguments.end())
    throw std::invalid_argument("unknown option '" + *option +
                                "'; see 'heat --help'");
  if (arguments.size() > 3)
    throw std::invalid_argument("too many arguments; see 'heat --help'");
  Settings settings;
  if (!arguments.empty())
    settings.size = parseNumber("size", arguments[0], minSize, maxSize);
  if (arguments.size() > 1)
    settings.steps = parseNumber("steps", arguments[1], 0, maxSteps);
  if (arguments.size() > 2)
    settings.output = arguments[2];
  return settings;
}

/// Takes the driver's start and the kernel's build out of the next call.
static void warmUp(std::vector<float> now, int size) {
  std::vector<float> next = now;
  diffuse(now, next, size, /*steps=*/1);
}

static std::vector<float> simulate(int size, int steps) {
  std::vector<float> now = makePlate(size);
  const double startUp = millisecondsOf([&] { warmUp(now, size); });
  std::vector<float> next = now;
  const double timeLoop =
      millisecondsOf([&] { diffuse(now, next, size, steps); });
  std::cout << std::fixed << std::setprecision(1) << "Plate:      " << size
            << " x " << size << '\n'
            << "Steps:      " << steps << '\n'
            << "Warm-up:    " << startUp
            << " ms, with the driver's start and the kernel's build\n"
            << "Time loop:  " << timeLoop << " ms, with any copies both ways\n";
  return now;
}

int main(int count, char **words) try {
  const std::vector<std::string> arguments(words + 1, words + count);
  if (std::ranges::count(arguments, "--help") ||
      std::ranges::count(arguments, "-h")) {
    std::cout << usage;
    return 0;
  }
  const auto [size, steps, output] = parseArguments(arguments);
  writePng(paintPlate(simulate(size, steps), size), output);
  std::cout << "Wrote " << output << ".\n";
  return 0;
} catch (const std::bad_alloc &) {
  std::cerr << "heat: error: out of memory; try a smaller size\n";
  return 1;
} catch (const std::exception &error) {
  std::cerr << "heat: error: " << error.what() << '\n';
  return 1;
}
