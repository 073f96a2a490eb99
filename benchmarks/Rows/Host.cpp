// The host loops' data fits in the cache, where waiting for memory cannot hide
// the cost of a check. The peer's results are the reference.

#include "Rows.h"
#include "Support/Failure.h"

#include <algorithm>
#include <numeric>
#include <random>

namespace tornado::bench {

constexpr int side = 128, count = side * side, binCount = 256;
/// Many short runs, so that most of them finish within one time slice.
constexpr int timedRuns = 101;

/// Visits the nodes in a random order.
static void link(std::vector<HostInput::Node> &nodes, const Words &order) {
  for (std::size_t at = 0; at + 1 < order.size(); ++at)
    nodes[order[at]].next = &nodes[order[at + 1]];
}

static HostInput makeInput(Trial &trial) {
  HostInput input{.side = side,
                  .x = trial.randomFloats(count),
                  .keys = trial.randomWords(count),
                  .order = Words(count)};
  std::iota(input.order.begin(), input.order.end(), 0);
  std::ranges::shuffle(input.order, std::minstd_rand(input.keys[0]));
  for (const std::uint32_t key : input.keys)
    input.nodes.push_back({.value = key});
  link(input.nodes, input.order);
  return input;
}

/// Enough for a millisecond or two, and more where a copy is in the time.
static int passesOf(HostLoop loop) {
  switch (loop) {
  case HostLoop::Map:
  case HostLoop::Sum:
    return 500;
  case HostLoop::Stencil:
  case HostLoop::Gather:
  case HostLoop::Histogram:
    return 100;
  case HostLoop::Chase:
  case HostLoop::Libm:
    return 25;
  case HostLoop::Call:
    return 200;
  }
  return 0;
}

Timing host(Trial &trial, HostLoop loop) {
  const int passes = trial.size(passesOf(loop), passesOf(loop));
  const HostInput input = makeInput(trial);
  const HostOutput first{.held = trial.randomWords(count),
                         .y = trial.randomFloats(count),
                         .bins = Words(binCount)};
  // Both sides use the same addresses, and so meet the same cache conflicts.
  HostOutput output = first;
  bool heldData = true;
  const auto runOurs = [&] {
    output = first;
    const HostLoopRun run = ours::runHostLoop(loop, output, input, passes);
    heldData &= run.heldData;
    return run.elapsed;
  };
  const auto runPeer = [&] {
    output = first;
    return peer::runHostLoop(loop, output, input, passes).elapsed;
  };

  runPeer();
  const HostOutput expected = output;
  runOurs();
  if (output != expected)
    throw Error("our result differs from that of clang++");
  Timing timing = trial.alternate(runOurs, runPeer, timedRuns);
  timing.heldData = heldData;
  return timing;
}

} // namespace tornado::bench
