// The part of the module that tornado-cc builds. It knows nothing of Python.

#ifndef TORNADO_EXAMPLES_PYTHON_LOOPS_H
#define TORNADO_EXAMPLES_PYTHON_LOOPS_H

#include <tornado/Tornado.h>

#include <optional>
#include <span>
#include <vector>

namespace examples {

/// The arrays have one size, and each is the host's memory or a GPU's.
void saxpy(float factor, std::span<const float> x, std::span<float> y);
double dot(std::span<const float> x, std::span<const float> y);

/// Two arrays that stay on the device while the interpreter runs. They are
/// copies, so that no array of Python's ever shows old values.
class Resident {
public:
  Resident(std::span<const float> x, std::span<const float> y);
  Resident(const Resident &) = delete;
  Resident &operator=(const Resident &) = delete;

  void saxpy(float a);
  /// Brings y back.
  std::span<const float> result();

private:
  tornado::ExecutionPlan makePlan();

  std::vector<float> x, y;
  float factor = 0;
  tornado::ExecutionPlan plan = makePlan();
  std::optional<tornado::ExecutionResult> last;
};

} // namespace examples

#endif // TORNADO_EXAMPLES_PYTHON_LOOPS_H
