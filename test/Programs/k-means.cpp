// Vectors of arrays and of vectors, an inner argmin, and scattered sums.
// RUN: %check %s --opt 0 --opt 2 --launches 6

#include <array>
#include <cstdio>
#include <limits>
#include <numeric>
#include <vector>

using Point = std::array<double, 3>;

static double distance(const Point &a, const std::vector<double> &b) {
  return std::inner_product(
      a.begin(), a.end(), b.begin(), 0.0, std::plus<>(),
      [](double x, double y) { return (x - y) * (x - y); });
}

int main() {
  const std::size_t count = 500, k = 4;
  std::vector<Point> points(count);
  for (std::size_t i = 0; i < count; ++i)
    points[i] = {double(i * 37 % 101), double(i * 11 % 53), double(i % 7)};
  std::vector<std::vector<double>> centres;
  for (std::size_t c = 0; c < k; ++c)
    centres.emplace_back(points[c].begin(), points[c].end());
  std::vector<int> label(count, -1);

  for (int round = 0; round < 3; ++round) {
    bool changed = false;
    double inertia = 0;
    [[tornado::parallel]] for (std::size_t i = 0; i < points.size(); ++i) {
      int best = 0;
      double nearest = std::numeric_limits<double>::max();
      for (std::size_t c = 0; c < centres.size(); ++c)
        if (const double d = distance(points[i], centres[c]); d < nearest) {
          nearest = d;
          best = static_cast<int>(c);
        }
      if (label[i] != best)
        changed = true;
      label[i] = best;
      inertia += nearest;
    }
    std::vector<std::vector<double>> sums(k, std::vector<double>(3));
    std::vector<long> sizes(k);
    [[tornado::parallel]] for (std::size_t i = 0; i < count; ++i) {
      sizes[label[i]]++;
      for (int axis = 0; axis < 3; ++axis)
        sums[label[i]][axis] += points[i][axis];
    }
    for (std::size_t c = 0; c < k; ++c)
      for (int axis = 0; axis < 3; ++axis)
        centres[c][axis] = double(long(sums[c][axis]) / sizes[c]);
    std::printf("%d %.1f %ld %ld\n", changed, inertia, sizes[0], sizes[3]);
  }

  std::size_t farthest = 0;
  [[tornado::parallel]] for (std::size_t i = 0; i < count; ++i)
    if (points[i][0] > points[farthest][0])
      farthest = i;
  std::printf("%zu\n", farthest);
}
