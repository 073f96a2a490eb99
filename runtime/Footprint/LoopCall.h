#ifndef TORNADO_RUNTIME_FOOTPRINT_LOOPCALL_H
#define TORNADO_RUNTIME_FOOTPRINT_LOOPCALL_H

#include "Footprint/Bounds.h"
#include "Support/Range.h"

namespace tornado {

/// A loop with the values of one call.
struct LoopCall {
  const abi::Loop &loop;
  const abi::U64 *values;
  Bounds bounds;
  /// The first iteration and the trip count of each dimension.
  std::vector<std::int64_t> firsts, counts;
  std::int64_t iterations = 1;

  /// Throws Failure when the iterations cannot be numbered in 63 bits.
  LoopCall(const abi::Loop &loop, const abi::U64 *values);
  /// Only some of the iterations: a batch.
  LoopCall(const LoopCall &whole, const Box &box);

  Box box() const;

  /// See abi::Loop::workValue. It is that of all batches together.
  std::uint64_t work() const {
    return loop.workValue == abi::none ? iterations : values[loop.workValue];
  }

  std::uint64_t rootAddress(abi::U32 root) const {
    return values[loop.roots[root].addressValue];
  }

  /// Empty when the loop does not reach the cell.
  Range rangeOf(const abi::Cell &cell) const {
    const std::uint64_t address = values[cell.addressValue];
    return {address, address ? address + cell.width : 0};
  }
};

} // namespace tornado

#endif // TORNADO_RUNTIME_FOOTPRINT_LOOPCALL_H
