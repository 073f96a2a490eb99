// Ordinary loops that run on the host just after an annotated one.

#ifndef TORNADO_BENCHMARKS_HOSTLOOPS_H
#define TORNADO_BENCHMARKS_HOSTLOOPS_H

#include "Contender.h"

namespace tornado::bench {

enum class HostLoop {
  Map,
  Sum,
  Stencil,
  Gather,
  Histogram,
  Chase,
  /// A call for each element, which leaves the data on the device.
  Libm,
  /// A call of unknown code for each element. The first brings the data back.
  Call,
};

/// Each array has `side` squared elements.
struct HostInput {
  struct Node {
    const Node *next = nullptr;
    std::uint32_t value = 0;
  };

  int side = 0;
  std::vector<float> x;
  Words keys;
  /// A permutation of the indices.
  Words order;
  /// A list that starts at `nodes[order[0]]`.
  std::vector<Node> nodes;
};

struct HostOutput {
  /// Only the annotated loop uses it.
  Words held;
  std::vector<float> y;
  /// One for each value of a byte.
  Words bins;
  std::uint32_t total = 0;

  bool operator==(const HostOutput &) const = default;
};

struct HostLoopRun {
  /// Of the host loop alone.
  Milliseconds elapsed;
  /// Whether data was on the device when it began.
  bool heldData;
};

/// Launches a loop over `out.held`, then runs the host loop `passes` times. The
/// two come from one source, built by tornado-cc and by clang++.
namespace ours {
HostLoopRun runHostLoop(HostLoop loop, HostOutput &out, const HostInput &in,
                        int passes);
} // namespace ours
namespace peer {
HostLoopRun runHostLoop(HostLoop loop, HostOutput &out, const HostInput &in,
                        int passes);
} // namespace peer

} // namespace tornado::bench

#endif // TORNADO_BENCHMARKS_HOSTLOOPS_H
