// Each loop's data and its reference in double.
//
// To add a loop: put it in loops.h, give Contender a member for it, implement
// that in Ours.cpp and Peers/, and add a function here and a row to
// Benchmarks.cpp.

#include "Rows.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace tornado::bench {

constexpr double epsilon = std::numeric_limits<float>::epsilon();
constexpr float unwritten = std::numeric_limits<float>::quiet_NaN();

Timing triad(Trial &trial) {
  const int n = trial.size(/*onGpu=*/1 << 28, /*onCpu=*/1 << 27);
  const float s = 1.7f;
  const std::vector<float> b = trial.randomFloats(n), c = trial.randomFloats(n);
  std::vector<float> a(n);
  const auto run = [&](Contender &on) {
    return on.time(
        [&] { on.triad(on.output(a), on.input(b), on.input(c), s, n); });
  };
  const auto check = [&] {
    for (int i = 0; i < n; ++i)
      expectNear(i, a[i], b[i] + double{s} * c[i], (1 + s) * epsilon);
  };
  return trial.measure({[&] { std::ranges::fill(a, unwritten); }, run, check});
}

Timing dot(Trial &trial) {
  const int n = trial.size(/*onGpu=*/1 << 28, /*onCpu=*/1 << 27);
  const std::vector<float> a = trial.randomFloats(n), b = trial.randomFloats(n);
  std::vector<float> sum(1);
  const auto run = [&](Contender &on) {
    return on.time(
        [&] { on.dot(on.output(sum), on.input(a), on.input(b), n); });
  };
  const auto check = [&] {
    double expected = 0, squares = 0;
    for (int i = 0; i < n; ++i) {
      const double term = double{a[i]} * b[i];
      expected += term;
      squares += term * term;
    }
    // In any order of addition, partial sums are about sqrt(squares), and their
    // n rounding errors add up as a random walk.
    expectNear(0, sum[0], expected, 4 * epsilon * std::sqrt(squares * n));
  };
  return trial.measure({[&] { sum[0] = unwritten; }, run, check});
}

} // namespace tornado::bench
