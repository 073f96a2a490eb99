#include "Trial.h"

#include "Contenders.h"
#include "Support/Failure.h"
#include "Threads.h"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <utility>

namespace tornado::bench {

void expectNear(std::size_t index, double actual, double expected,
                double tolerance) {
  if (std::isnan(actual) || std::abs(actual - expected) > tolerance)
    throw Error(concat(std::setprecision(10), "element ", index, " is ", actual,
                       ", but should be within ", tolerance, " of ", expected));
}

int Trial::size(int onGpu, int onCpu) const {
  return std::max(1, static_cast<int>(scale * (target.isCpu ? onCpu : onGpu)));
}

int Trial::side(int onGpu, int onCpu, int dimensions) const {
  const double share = std::pow(scale, 1.0 / dimensions);
  return std::max(1, static_cast<int>(share * (target.isCpu ? onCpu : onGpu)));
}

/// SplitMix64, whose values need not be made in order.
static std::uint32_t randomWordAt(std::uint64_t position) {
  std::uint64_t bits = (position + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits >> 32;
}

template <typename Convert>
static auto draw(std::uint64_t &drawn, std::size_t count, Convert convert) {
  const std::uint64_t first = std::exchange(drawn, drawn + count);
  return tabulate(
      count, [=](std::size_t at) { return convert(randomWordAt(first + at)); });
}

Floats Trial::randomFloats(std::size_t count, float low, float high) {
  return draw(drawn, count, [=](std::uint32_t word) {
    return low + static_cast<float>(word >> 8) * 0x1p-24f * (high - low);
  });
}

Words Trial::randomWords(std::size_t count) {
  return draw(drawn, count, [](std::uint32_t word) { return word; });
}

Bytes Trial::randomBytes(std::size_t count) {
  return draw(drawn, count,
              [](std::uint32_t word) -> std::uint8_t { return word >> 24; });
}

std::unique_ptr<Contender> Trial::peer() const {
  return wantsPeer ? makePeer(target) : nullptr;
}

Milliseconds median(std::vector<Milliseconds> times) {
  std::ranges::sort(times);
  return times[times.size() / 2];
}

Timing Trial::alternate(const TimedRun &ours, const TimedRun &peer,
                        int timedRuns) const {
  // No more than the method needs, since a run may copy gigabytes. The checked
  // run, which builds the kernel, comes before these.
  constexpr int warmUpRuns = 2;
  const bool hasPeer = peer && wantsPeer;
  Times ourTimes, peerTimes;
  for (int run = 0; run < warmUpRuns + timedRuns; ++run) {
    ourTimes.push_back(ours());
    if (hasPeer)
      peerTimes.push_back(peer());
  }
  Timing timing{.ours =
                    median({ourTimes.begin() + warmUpRuns, ourTimes.end()})};
  if (hasPeer)
    timing.peer = median({peerTimes.begin() + warmUpRuns, peerTimes.end()});
  return timing;
}

static void checkResult(Contender &contender, const char *whose,
                        const std::function<void()> &check) {
  contender.fetchOutputs();
  try {
    check();
  } catch (const Error &error) {
    throw Error(concat(whose, " result is wrong: ", error.what()));
  }
}

Timing Trial::measure(const Workload &workload) const {
  const auto verified = [&](Contender &on, const char *whose) -> TimedRun {
    workload.reset();
    workload.run(on);
    checkResult(on, whose, workload.check);
    return [&] { return workload.run(on); };
  };
  const std::unique_ptr<Contender> ours = makeOurs(target), theirs = peer();
  const TimedRun runOurs = verified(*ours, "our");
  const TimedRun runPeer = theirs ? verified(*theirs, "the peer's") : nullptr;
  return alternate(runOurs, runPeer, workload.timedRuns);
}

Timing Trial::measureLoop(const LoopWorkload &workload,
                          const LoopRuns &respelled) const {
  struct Side {
    std::unique_ptr<Contender> on;
    const LoopRuns &run;
    const char *whose;
    bool isChecked = true;
    Times times;
  };
  std::vector<Side> sides;
  sides.push_back(
      {makeOurs(target), respelled ? respelled : workload.run, "our"});
  if (respelled && wantsPeer)
    sides.push_back(
        {makeOurs(target), workload.run, "the original spelling's"});
  else if (auto theirs = workload.peer == PeerUse::None ? nullptr : peer())
    sides.push_back({std::move(theirs), workload.run, "the peer's",
                     workload.peer == PeerUse::Checked});

  for (const Side &side : sides) {
    if (!side.isChecked)
      continue;
    workload.reset();
    side.run(*side.on, 1);
    checkResult(*side.on, side.whose, workload.check);
  }

  // Taking turns evens out a CPU's other load. On a GPU each turn of ours
  // copies gigabytes, so there is one, and more warm-up lets the clocks rise.
  constexpr int timedRuns = 15;
  const int turns = isOnCpu() ? 3 : 1, warmUpRuns = isOnCpu() ? 1 : 5;
  for (int turn = 0; turn < turns; ++turn)
    for (Side &side : sides) {
      const Times times = side.run(*side.on, warmUpRuns + timedRuns / turns);
      side.times.insert(side.times.end(), times.begin() + warmUpRuns,
                        times.end());
    }
  Timing timing{.ours = median(sides.front().times)};
  if (sides.size() > 1)
    timing.peer = median(sides.back().times);
  return timing;
}

} // namespace tornado::bench
