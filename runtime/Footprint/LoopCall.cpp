#include "Footprint/LoopCall.h"

#include "Support/Failure.h"

#include <algorithm>

namespace tornado {

LoopCall::LoopCall(const abi::Loop &loop, const abi::U64 *values)
    : loop(loop), values(values), bounds(loop, values),
      firsts(loop.dimensions) {
  bool tooMany = false;
  for (abi::U32 dimension = 0; dimension < loop.dimensions; ++dimension) {
    const std::uint64_t count = bounds.maxCount(dimension);
    counts.push_back(static_cast<std::int64_t>(count));
    tooMany |= __builtin_mul_overflow(iterations, count, &iterations);
  }
  if (tooMany && std::ranges::count(counts, 0) == 0)
    throw Failure("the loop has 2^63 iterations or more");
}

LoopCall::LoopCall(const LoopCall &whole, const Box &box)
    : loop(whole.loop), values(whole.values), bounds(loop, values, box) {
  for (const Interval counter : box) {
    firsts.push_back(counter.low);
    counts.push_back(counter.high - counter.low + 1);
    iterations *= counts.back();
  }
}

Box LoopCall::box() const {
  Box all;
  for (std::size_t dimension = 0; dimension < counts.size(); ++dimension)
    all.push_back(
        {firsts[dimension], firsts[dimension] + counts[dimension] - 1});
  return all;
}

} // namespace tornado
