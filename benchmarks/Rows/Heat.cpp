// Stepping a reference through the full run would take minutes. So the plate
// starts as a sum of standing waves, each of which a step only scales by a
// known factor.

#include "heat/Heat.h"
#include "Rows.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>

namespace tornado::bench {
namespace {

/// A sine along one axis that is zero at both edges.
struct Sine {
  Sine(int size, int cellsPerArch) : values(size) {
    const int arches = 1 + size / cellsPerArch;
    const double angle = std::numbers::pi * arches / (size - 1);
    for (int at = 0; at < size; ++at)
      values[at] = std::sin(angle * at);
    loss = 2 * (1 - std::cos(angle)) * examples::diffusivity;
  }

  std::vector<double> values;
  /// The share of a wave's height that this axis takes in each step.
  double loss;
};

/// Two waves that fade slowly enough to last, and fast enough that one missed
/// step shows.
class ExactPlate {
public:
  explicit ExactPlate(int size)
      : size(size),
        waves{{{{size, 128}, {size, 80}}, {{size, 50}, {size, 300}}}} {}

  /// Calls `visit` with each cell's index and its temperature after `steps`.
  template <typename Visit>
  void forEachCell(int steps, Visit visit) const {
    const auto &[first, second] = waves;
    for (int y = 0; y < size; ++y) {
      const double a = first.heightOfRow(y, steps),
                   b = second.heightOfRow(y, steps);
      for (int x = 0; x < size; ++x)
        visit(y * size + x,
              1 + a * first.across.values[x] + b * second.across.values[x]);
    }
  }

private:
  struct Wave {
    Sine across, down;

    double heightOfRow(int y, int steps) const {
      return down.values[y] * std::pow(1 - across.loss - down.loss, steps);
    }
  };

  int size;
  std::array<Wave, 2> waves;
};

} // namespace

Timing heat(Trial &trial) {
  const int cells = trial.size(/*onGpu=*/8192 * 8192, /*onCpu=*/2048 * 2048);
  const int size = std::max(3, static_cast<int>(std::sqrt(cells)));
  const int steps = trial.isOnCpu() ? 100 : 1000;
  const ExactPlate exact(size);
  std::vector<float> now(size * size), next;
  const auto reset = [&] {
    exact.forEachCell(0, [&](int at, double value) { now[at] = value; });
    next = now;
  };
  const auto run = [&](Contender &on) {
    return wallClock([&] { on.heat(now, next, size, steps); });
  };
  const auto check = [&] {
    // A step adds about one rounding error, and amplifies none.
    const double tolerance =
        double{std::numeric_limits<float>::epsilon()} * steps;
    exact.forEachCell(steps, [&](int at, double value) {
      expectNear(at, now[at], value, tolerance);
    });
  };
  return trial.measure({reset, run, check, /*timedRuns=*/5});
}

} // namespace tornado::bench
