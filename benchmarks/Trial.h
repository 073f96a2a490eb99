// The method of measurement, which is the same for every loop.

#ifndef TORNADO_BENCHMARKS_TRIAL_H
#define TORNADO_BENCHMARKS_TRIAL_H

#include "Contender.h"

#include <cstdint>
#include <optional>

namespace tornado::bench {

struct Workload {
  /// Gives the outputs their first values, so that no contender is credited
  /// with the other's result.
  std::function<void()> reset;
  std::function<void(Contender &)> run;
  /// Calls `expectNear` on each output of the one run after `reset`.
  std::function<void()> check;
};

/// Throws unless `actual`, which is element `index` of an output, is within
/// `tolerance` of `expected`.
void expectNear(std::size_t index, double actual, double expected,
                double tolerance);

struct Timing {
  Milliseconds ours{};
  /// Empty when no peer is available.
  std::optional<Milliseconds> peer;
};

/// One benchmark on one device.
class Trial {
public:
  Trial(Target target, double scale)
      : target(std::move(target)), scale(scale) {}

  /// The number of elements for this device and scale; at least one.
  int size(int onGpu, int onCpu) const;

  /// Uniform in [-1, 1), and the same in every process.
  std::vector<float> randomFloats(std::size_t count);

  /// Checks each contender, warms it up, and takes the median of runs that
  /// alternate between them. Throws on a wrong result.
  Timing measure(const Workload &workload) const;

private:
  Target target;
  double scale;
  std::uint64_t randomState = 1;
};

} // namespace tornado::bench

#endif // TORNADO_BENCHMARKS_TRIAL_H
