// Lets heat spread through a plate, and paints the result.

#include "Heat.h"
#include "Plate.h"
#include "Settings.h"
#include "common/Stopwatch.h"

#include <iomanip>
#include <iostream>

using namespace examples;

static constexpr Description program{
    "heat",
    R"(Lets heat spread from a spiral through a square plate, with a stencil marked
[[tornado::parallel]] inside an ordinary time loop. Prints how long that loop
takes, with its copies to the device and back.)",
    "To choose a device: tornado --device 0:0 heat ('tornado --devices' lists "
    "them)."};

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
  const std::optional<Settings> settings =
      parseArguments(program, count, words, std::cout);
  if (!settings)
    return 0;
  const auto &[size, steps, output] = *settings;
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
