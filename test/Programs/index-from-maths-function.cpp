// An index that comes from a maths function reaches the right element, however the device rounds that function.
// RUN: %check %s --launches 2
#include <cmath>
#include <cstdio>
#include <vector>

// The curve is continuous, so the result is the same on either side of a knot.
struct Segment {
  double start, slope;
};

static void evaluate(const std::vector<Segment> &curve,
                     const std::vector<double> &volumes,
                     std::vector<double> &out) {
  [[tornado::parallel]]
  for (std::size_t i = 0; i < volumes.size(); ++i) {
    const double side = std::cbrt(volumes[i]);
    const int knot = static_cast<int>(side);
    out[i] = curve[knot].start + curve[knot].slope * (side - knot);
  }
}

static void count_by_side(const std::vector<double> &volumes,
                          std::vector<int> &counts) {
  [[tornado::parallel]]
  for (std::size_t i = 0; i < volumes.size(); ++i)
    ++counts[static_cast<int>(std::cbrt(volumes[i]))];
}

int main() {
  std::vector<Segment> curve(64);
  double level = 1;
  for (std::size_t k = 0; k < curve.size(); ++k) {
    curve[k] = {level, 1.0 + k % 3};
    level += curve[k].slope;
  }
  // The largest volume of each round is a cube, so its root lies on a knot.
  for (int side = 2; side <= 32; ++side) {
    std::vector<double> volumes(100), out(volumes.size());
    for (std::size_t i = 0; i < volumes.size(); ++i)
      volumes[i] = side * side * side * (i + 1.0) / volumes.size();
    std::vector<int> counts(curve.size());
    evaluate(curve, volumes, out);
    count_by_side(volumes, counts);
    int counted = 0;
    for (int count : counts)
      counted += count;
    std::printf("side %d last %.4g counted %d\n", side, out.back() + 0.25,
                counted);
  }
}
