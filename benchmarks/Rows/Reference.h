// What the single loops' checks share.

#ifndef TORNADO_BENCHMARKS_ROWS_REFERENCE_H
#define TORNADO_BENCHMARKS_ROWS_REFERENCE_H

#include "Threads.h"
#include "Trial.h"

#include <cmath>
#include <limits>

namespace tornado::bench {

constexpr double epsilon = std::numeric_limits<float>::epsilon();

/// Far from any result. Not NaN, since a library may multiply it by zero.
constexpr float unwritten = 1e30f;

/// A sum in double, and how far from it a sum in float may be in any order.
class Sum {
public:
  void operator+=(double term) {
    value += term;
    magnitude += std::abs(term);
    ++terms;
  }

  /// Each term has a few rounding errors, and those of the additions add up as
  /// a random walk.
  double tolerance() const {
    return epsilon * magnitude * (8 + std::sqrt(terms));
  }

  void expect(std::size_t index, double actual) const {
    expectNear(index, actual, value, tolerance());
  }

  double value = 0;

private:
  double magnitude = 0;
  int terms = 0;
};

/// For a reference that is too slow to compute in full: calls `visit(row, col)`
/// on the corners, on cells of each edge, and on a few thousand anywhere.
template <typename Visit>
void forSampledCells(Trial &trial, int rows, int cols, const Visit &visit) {
  constexpr std::size_t corners = 4, onEdges = 1024, anywhere = 4096;
  const Words random = trial.randomWords(2 * (corners + onEdges + anywhere));
  forEachIndex(random.size() / 2, [&](std::size_t at) {
    int row = random[2 * at] % rows, col = random[2 * at + 1] % cols;
    const bool isCorner = at < corners, isOnEdge = at < corners + onEdges;
    if (isCorner || (isOnEdge && at % 8 < 4))
      row = at & 1 ? rows - 1 : 0;
    if (isCorner || (isOnEdge && at % 8 >= 4))
      col = at & 2 ? cols - 1 : 0;
    visit(row, col);
  });
}

} // namespace tornado::bench

#endif // TORNADO_BENCHMARKS_ROWS_REFERENCE_H
