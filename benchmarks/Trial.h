// The method of measurement, which is the same for every loop.

#ifndef TORNADO_BENCHMARKS_TRIAL_H
#define TORNADO_BENCHMARKS_TRIAL_H

#include "Contender.h"

#include <cstdint>
#include <functional>
#include <memory>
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

/// Calls an entry of the contender's LoopTable.
using LoopRuns = std::function<Times(Contender &, int runs)>;

enum class PeerUse {
  Checked,
  /// The peer moves as many bytes, but computes something else.
  Unchecked,
  /// The row finds the peer's time by itself.
  None,
};

/// A Workload that is one loop on resident data.
struct LoopWorkload {
  std::function<void()> reset;
  LoopRuns run;
  std::function<void()> check;
  PeerUse peer = PeerUse::Checked;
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

/// One benchmark on one device.
class Trial {
public:
  Trial(Target target, double scale, bool wantsPeer)
      : target(std::move(target)), wantsPeer(wantsPeer), scale(scale) {}

  bool isOnCpu() const { return target.isCpu; }

  /// The number of elements for this device and scale; at least one.
  int size(int onGpu, int onCpu) const;

  /// Likewise, for one side of a loop nest with so many dimensions.
  int side(int onGpu, int onCpu, int dimensions) const;

  /// Uniform between the bounds, and the same in every process.
  Floats randomFloats(std::size_t count, float low = -1, float high = 1);

  /// Likewise, over every value.
  Words randomWords(std::size_t count);
  Bytes randomBytes(std::size_t count);

  /// Null if it is not wanted or not available.
  std::unique_ptr<Contender> peer() const;

  /// Warms both sides up, and takes the medians of runs that alternate between
  /// them. `peer` may be empty.
  Timing alternate(const TimedRun &ours, const TimedRun &peer,
                   int timedRuns) const;

  /// Checks each contender, then alternates between them. Throws on a wrong
  /// result.
  Timing measure(const Workload &workload) const;

  /// Likewise. If there is a `respelled`, that is our side, and the peer's is
  /// our own run of the workload.
  Timing measureLoop(const LoopWorkload &workload,
                     const LoopRuns &respelled = {}) const;

  const Target target;
  const bool wantsPeer;

private:
  double scale;
  /// How many random values have been made.
  std::uint64_t drawn = 0;
};

} // namespace tornado::bench

#endif // TORNADO_BENCHMARKS_TRIAL_H
