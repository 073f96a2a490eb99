#include "Loops.h"

#include <algorithm>

namespace examples {

void saxpy(float factor, std::span<const float> x, std::span<float> y) {
  [[tornado::parallel]] for (std::size_t i = 0; i < y.size(); ++i)
    y[i] += factor * x[i];
}

double dot(std::span<const float> x, std::span<const float> y) {
  double sum = 0;
  [[tornado::parallel]] for (std::size_t i = 0; i < y.size(); ++i)
    sum += static_cast<double>(x[i]) * y[i];
  return sum;
}

ResidentNumbers::ResidentNumbers(std::span<const float> first)
    : numbers(first.begin(), first.end()), region(numbers) {}

void ResidentNumbers::copyTo(float *target) const {
  std::ranges::copy(numbers, target);
}

} // namespace examples
