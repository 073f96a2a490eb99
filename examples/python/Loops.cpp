#include "Loops.h"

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

Resident::Resident(std::span<const float> x, std::span<const float> y)
    : x(x.begin(), x.end()), y(y.begin(), y.end()) {}

tornado::ExecutionPlan Resident::makePlan() {
  using enum tornado::DataTransferMode;
  tornado::TaskGraph graph("resident");
  graph.transferToDevice(FirstExecution, x, y)
      .task("saxpy", [this] { examples::saxpy(factor, x, y); })
      .transferToHost(UnderDemand, y);
  return tornado::ExecutionPlan(graph.snapshot());
}

void Resident::saxpy(float a) {
  factor = a;
  last = plan.execute();
}

std::span<const float> Resident::result() {
  if (last)
    last->transferToHost(y);
  return y;
}

} // namespace examples
