#include "Launch/Queries.h"

#include "Support/Failure.h"

#include <numeric>

namespace tornado {

/// Where the data sets the count, the iterations are taken to share the largest
/// array that the inner loops read.
static std::uint64_t estimateCount(const LoopCall &call,
                                   const Footprint &footprint,
                                   abi::U32 counter) {
  const Interval count = call.bounds[call.loop.countNodes[counter]];
  if (count.low >= 0 && count.high <= 1 << 30)
    return std::midpoint(count.high, count.low);
  // An array of indices has an element for each step, unlike what it leads to.
  std::uint64_t elements = 0, indices = 0;
  for (abi::U32 index = 0; index < call.loop.accesses.size; ++index)
    if (const abi::Access &access = call.loop.accesses[index];
        access.flags & abi::Repeats) {
      const AccessFootprint &found = footprint.accesses[index];
      std::uint64_t &most =
          access.flags & abi::Steers && !found.pattern ? indices : elements;
      most = std::max(most, found.range.size() / access.width);
    }
  return (indices ? indices : elements) / call.iterations;
}

std::uint64_t Queries::operator()(abi::Query query, abi::U32 index) const {
  const LoopCall &call = record.call;
  const std::vector<Range> &roots = record.memory.roots;
  switch (query) {
  case abi::Query::First:
    return call.firsts[index];
  case abi::Query::Count:
    return call.counts[index];
  case abi::Query::InnerCount:
    return estimateCount(call, footprint, index);
  case abi::Query::LeastOffset:
    return roots[index].empty() ? 0
                                : roots[index].begin - call.rootAddress(index);
  case abi::Query::SpanBytes:
    return roots[index].size();
  case abi::Query::Disjoint:
    return areBasesDisjoint(call, footprint);
  case abi::Query::InPlace:
    return areBasesDisjointInPlace(call, footprint, index);
  case abi::Query::Exclusive:
    return sharing == Sharing::Exclusive;
  case abi::Query::Trapless:
    return !footprint.mayHaveTrapped;
  case abi::Query::RowBits:
    return footprint.rowBits;
  case abi::Query::Generation:
    return device.ptxTarget;
  case abi::Query::VectorBytes:
    return device.vectorBytes;
  case abi::Query::ComputeUnits:
    return device.computeUnits;
  case abi::Query::GlobalMemory:
    return device.globalMemory;
  case abi::Query::LocalMemory:
    return device.localMemory;
  case abi::Query::MaxGroupSize:
    return std::min(device.maxGroupShape[0], device.maxGroupSize);
  }
  throw Error("a formula has an unknown query");
}

} // namespace tornado
