// Built twice: by tornado-cc with TORNADO_BENCH_SIDE=ours, and by clang++ with
// TORNADO_BENCH_SIDE=peer.

#include "HostLoops.h"
#include "Opaque.h"
#include "tornado/AbiCalls.h"

#include <cmath>

namespace tornado::bench {

static void map(HostOutput &out, const HostInput &in) {
  for (std::size_t i = 0; i < in.x.size(); ++i)
    out.y[i] = 0.5f * out.y[i] + in.x[i];
}

/// Of integers, because a float's chain of additions would hide any overhead.
/// Each pass depends on the last, so that none can be skipped.
static void sum(HostOutput &out, const HostInput &in) {
  std::uint32_t total = 0;
  for (const std::uint32_t key : in.keys)
    total += key ^ out.total;
  out.total = total;
}

static void stencil(HostOutput &out, const HostInput &in) {
  const int side = in.side;
  for (int row = 1; row < side - 1; ++row)
    for (int column = 1; column < side - 1; ++column) {
      const int at = row * side + column;
      out.y[at] +=
          in.x[at - side] + in.x[at + side] + in.x[at - 1] + in.x[at + 1];
    }
}

static void gather(HostOutput &out, const HostInput &in) {
  for (std::size_t i = 0; i < in.order.size(); ++i)
    out.y[i] += in.x[in.order[i]];
}

static void histogram(HostOutput &out, const HostInput &in) {
  for (const std::uint32_t key : in.keys)
    ++out.bins[key % 256];
}

static void chase(HostOutput &out, const HostInput &in) {
  std::uint32_t total = out.total;
  for (const auto *node = &in.nodes[in.order[0]]; node; node = node->next)
    total += node->value;
  out.total = total;
}

static void libm(HostOutput &out, const HostInput &in) {
  for (std::size_t i = 0; i < in.x.size(); ++i)
    out.y[i] += std::exp(in.x[i]);
}

static void call(HostOutput &out, const HostInput &in) {
  for (std::size_t i = 0; i < in.x.size(); ++i)
    out.y[i] += squareInUnknownCode(in.x[i]);
}

/// Kept out of line, so that each kind is compiled as a function of its own.
template <auto pass>
[[gnu::noinline]] static HostLoopRun
afterLaunch(HostOutput &out, const HostInput &in, int passes) {
  const int n = out.held.size();
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    out.held[i] += i;

  const auto start = Clock::now();
  const bool heldData = tornado_thread.holds;
  for (int count = 0; count < passes; ++count)
    pass(out, in);
  return {Clock::now() - start, heldData};
}

HostLoopRun TORNADO_BENCH_SIDE::runHostLoop(HostLoop loop, HostOutput &out,
                                            const HostInput &in, int passes) {
  switch (loop) {
  case HostLoop::Map:
    return afterLaunch<map>(out, in, passes);
  case HostLoop::Sum:
    return afterLaunch<sum>(out, in, passes);
  case HostLoop::Stencil:
    return afterLaunch<stencil>(out, in, passes);
  case HostLoop::Gather:
    return afterLaunch<gather>(out, in, passes);
  case HostLoop::Histogram:
    return afterLaunch<histogram>(out, in, passes);
  case HostLoop::Chase:
    return afterLaunch<chase>(out, in, passes);
  case HostLoop::Libm:
    return afterLaunch<libm>(out, in, passes);
  case HostLoop::Call:
    return afterLaunch<call>(out, in, passes);
  }
  return {};
}

} // namespace tornado::bench
