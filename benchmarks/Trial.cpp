#include "Trial.h"

#include "Contenders.h"
#include "Support/Failure.h"

#include <algorithm>
#include <cmath>
#include <iomanip>

namespace tornado::bench {

/// No more than the method needs, since on a GPU each of our runs also copies
/// gigabytes. The checked run, which builds the kernel, comes before these.
constexpr int warmUpRuns = 2;
constexpr int timedRuns = 15;

void expectNear(std::size_t index, double actual, double expected,
                double tolerance) {
  if (std::isnan(actual) || std::abs(actual - expected) > tolerance)
    throw Error(concat(std::setprecision(9), "element ", index, " is ", actual,
                       ", but should be within ", tolerance, " of ", expected));
}

int Trial::size(int onGpu, int onCpu) const {
  return std::max(1, static_cast<int>(scale * (target.isCpu ? onCpu : onGpu)));
}

std::vector<float> Trial::randomFloats(std::size_t count) {
  // Knuth's MMIX generator: <random> would take longer than the timed runs.
  constexpr std::uint64_t multiplier = 6364136223846793005;
  constexpr std::uint64_t increment = 1442695040888963407;
  std::vector<float> values(count);
  for (float &value : values) {
    randomState = randomState * multiplier + increment;
    value = static_cast<float>(randomState >> 40) * 0x1p-23f - 1;
  }
  return values;
}

static Milliseconds runOnce(Contender &contender, const Workload &workload) {
  return contender.time([&] { workload.run(contender); });
}

static void verify(Contender &contender, const char *who,
                   const Workload &workload) {
  workload.reset();
  runOnce(contender, workload);
  contender.fetchOutputs();
  try {
    workload.check();
  } catch (const Error &error) {
    throw Error(concat(who, " result is wrong: ", error.what()));
  }
}

static Milliseconds medianAfterWarmUp(std::vector<Milliseconds> times) {
  std::sort(times.begin() + warmUpRuns, times.end());
  return times[warmUpRuns + timedRuns / 2];
}

Timing Trial::measure(const Workload &workload) const {
  const std::unique_ptr<Contender> ours = makeOurs(target);
  const std::unique_ptr<Contender> peer = makePeer(target);
  verify(*ours, "our", workload);
  if (peer)
    verify(*peer, "the peer's", workload);

  std::vector<Milliseconds> ourTimes, peerTimes;
  for (int run = 0; run < warmUpRuns + timedRuns; ++run) {
    ourTimes.push_back(runOnce(*ours, workload));
    if (peer)
      peerTimes.push_back(runOnce(*peer, workload));
  }
  Timing timing{.ours = medianAfterWarmUp(ourTimes)};
  if (peer)
    timing.peer = medianAfterWarmUp(peerTimes);
  return timing;
}

} // namespace tornado::bench
