// The part of the module that tornado-cc builds. It knows nothing of Python.

#ifndef TORNADO_EXAMPLES_PYTHON_LOOPS_H
#define TORNADO_EXAMPLES_PYTHON_LOOPS_H

#include <tornado/DataRegion.h>

#include <span>
#include <vector>

namespace examples {

/// The arrays have one size, and each is the host's memory or a GPU's.
void saxpy(float factor, std::span<const float> x, std::span<float> y);
double dot(std::span<const float> x, std::span<const float> y);

/// Numbers that stay on the device while the interpreter runs. They are a copy,
/// so that no array of Python's ever shows old values.
class ResidentNumbers {
public:
  explicit ResidentNumbers(std::span<const float> first);

  /// Only code that tornado-cc built may use the elements.
  std::span<float> elements() { return numbers; }
  void copyTo(float *target) const;

private:
  std::vector<float> numbers;
  tornado::DataRegion<1> region;
};

} // namespace examples

#endif // TORNADO_EXAMPLES_PYTHON_LOOPS_H
