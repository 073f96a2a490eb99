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

void expectNear(std::size_t index, double actual, double expected,
                double tolerance) {
  if (std::isnan(actual) || std::abs(actual - expected) > tolerance)
    throw Error(concat(std::setprecision(10), "element ", index, " is ", actual,
                       ", but should be within ", tolerance, " of ", expected));
}

int Trial::size(int onGpu, int onCpu) const {
  return std::max(1, static_cast<int>(scale * (target.isCpu ? onCpu : onGpu)));
}

std::uint32_t Trial::randomWord() {
  // Knuth's MMIX generator: <random> would take longer than the timed runs.
  constexpr std::uint64_t multiplier = 6364136223846793005;
  constexpr std::uint64_t increment = 1442695040888963407;
  randomState = randomState * multiplier + increment;
  return randomState >> 32;
}

std::vector<float> Trial::randomFloats(std::size_t count) {
  std::vector<float> values(count);
  for (float &value : values)
    value = static_cast<float>(randomWord() >> 8) * 0x1p-23f - 1;
  return values;
}

Words Trial::randomWords(std::size_t count) {
  Words words(count);
  for (std::uint32_t &word : words)
    word = randomWord();
  return words;
}

Milliseconds median(std::vector<Milliseconds> times) {
  std::ranges::sort(times);
  return times[times.size() / 2];
}

Timing alternate(const TimedRun &ours, const TimedRun &peer, int timedRuns) {
  std::vector<Milliseconds> ourTimes, peerTimes;
  for (int run = 0; run < warmUpRuns + timedRuns; ++run) {
    ourTimes.push_back(ours());
    if (peer)
      peerTimes.push_back(peer());
  }
  Timing timing{.ours =
                    median({ourTimes.begin() + warmUpRuns, ourTimes.end()})};
  if (peer)
    timing.peer = median({peerTimes.begin() + warmUpRuns, peerTimes.end()});
  return timing;
}

/// Checks one run of the contender, and returns a way to time more.
static TimedRun verified(Contender &contender, const char *who,
                         const Workload &workload) {
  workload.reset();
  workload.run(contender);
  contender.fetchOutputs();
  try {
    workload.check();
  } catch (const Error &error) {
    throw Error(concat(who, " result is wrong: ", error.what()));
  }
  return [&] { return workload.run(contender); };
}

Timing Trial::measure(const Workload &workload) const {
  const std::unique_ptr<Contender> ours = makeOurs(target);
  const std::unique_ptr<Contender> peer = makePeer(target);
  const TimedRun runOurs = verified(*ours, "our", workload);
  const TimedRun runPeer =
      peer ? verified(*peer, "the peer's", workload) : nullptr;
  return alternate(runOurs, runPeer, workload.timedRuns);
}

} // namespace tornado::bench
