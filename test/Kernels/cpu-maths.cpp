// A CPU's vectors have their own exp and log, for floats of every size.
// RUN: %check %s --modes cpu --launches 1 -- -std=c++20

#include <bit>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <vector>

/// In units of the last place of the exact result.
static bool isClose(float got, double exact) {
  const auto rounded = static_cast<float>(exact);
  if (!std::isfinite(rounded))
    return std::isnan(rounded) ? std::isnan(got) : got == rounded;
  const float size = std::abs(rounded);
  return std::abs(got - exact) <= 2 * (std::nextafter(size, INFINITY) - size);
}

int main() {
  std::vector<float> x{0.0F, -0.0F, 1, INFINITY, -INFINITY, 88.72F, 88.73F};
  for (std::uint64_t bits = 1; bits >> 32 == 0; bits += 4099)
    x.push_back(std::bit_cast<float>(static_cast<std::uint32_t>(bits)));
  std::vector<float> power(x.size()), logarithm(x.size());
  [[tornado::parallel]] for (std::size_t i = 0; i < x.size(); ++i) {
    power[i] = std::exp(x[i]);
    logarithm[i] = std::log(x[i]);
  }
  for (std::size_t i = 0; i < x.size(); ++i)
    if (!isClose(power[i], std::exp(double{x[i]})) ||
        !isClose(logarithm[i], std::log(double{x[i]})))
      std::printf("%a: %a %a\n", x[i], power[i], logarithm[i]);
  std::printf("%g %g %g\n", power[0], logarithm[1], logarithm[2]);
}
