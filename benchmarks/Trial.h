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
  /// Returns the time of the part that counts.
  std::function<Milliseconds(Contender &)> run;
  /// Calls `expectNear` on each output of the one run after `reset`.
  std::function<void()> check;
  int timedRuns = 15;
};

/// Throws unless `actual`, which is element `index` of an output, is within
/// `tolerance` of `expected`.
void expectNear(std::size_t index, double actual, double expected,
                double tolerance);

struct Timing {
  Milliseconds ours{};
  /// Empty when no peer is available.
  std::optional<Milliseconds> peer;
  /// For a long run: how many bytes of resident memory the process gained.
  std::optional<std::int64_t> memoryGrowth;
  /// For a host loop: whether other data was on the device when it began.
  std::optional<bool> heldData;
};

/// `times` must not be empty.
Milliseconds median(std::vector<Milliseconds> times);

using TimedRun = std::function<Milliseconds()>;

/// Warms both sides up, and takes the medians of runs that alternate between
/// them. `peer` may be empty.
Timing alternate(const TimedRun &ours, const TimedRun &peer, int timedRuns);

/// One benchmark on one device.
class Trial {
public:
  Trial(Target target, double scale)
      : target(std::move(target)), scale(scale) {}

  bool isOnCpu() const { return target.isCpu; }

  /// The number of elements for this device and scale; at least one.
  int size(int onGpu, int onCpu) const;

  /// Uniform in [-1, 1), and the same in every process.
  std::vector<float> randomFloats(std::size_t count);

  /// Likewise, over every value.
  Words randomWords(std::size_t count);

  /// Checks each contender, then alternates between them. Throws on a wrong
  /// result.
  Timing measure(const Workload &workload) const;

  const Target target;

private:
  std::uint32_t randomWord();

  double scale;
  std::uint64_t randomState = 1;
};

} // namespace tornado::bench

#endif // TORNADO_BENCHMARKS_TRIAL_H
