// ilogb gives the host's FP_ILOGBNAN and FP_ILOGB0, so a loop can compare its result with those macros.
// RUN: %check %s
#include <cmath>
#include <cstdio>
#include <vector>

int main() {
  std::vector<float> samples(900);
  for (std::size_t i = 0; i < samples.size(); ++i)
    samples[i] = i % 9 == 0 ? NAN : i % 9 == 1 ? INFINITY : i % 4 * 100.0f;

  int unusable = 0, largest = -1000;
  [[tornado::parallel]]
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const int exponent = std::ilogb(samples[i]);
    if (exponent == FP_ILOGBNAN || exponent == FP_ILOGB0)
      ++unusable;
    else if (exponent > largest && !std::isinf(samples[i]))
      largest = exponent;
  }
  std::printf("unusable %d largest %d\n", unusable, largest);
}
