// Interval arithmetic over a loop's nodes.

#ifndef TORNADO_RUNTIME_FOOTPRINT_BOUNDS_H
#define TORNADO_RUNTIME_FOOTPRINT_BOUNDS_H

#include "Support/Range.h"
#include "tornado/AbiCalls.h"

#include <cstdint>
#include <span>
#include <vector>

namespace tornado {

/// The signed integers from `low` to `high`, both included.
struct Interval {
  std::int64_t low = 0;
  std::int64_t high = 0;

  bool isPoint() const { return low == high; }
  bool isTrue() const { return high < 0; }
  bool isFalse() const { return low == 0 && high == 0; }
  bool operator==(const Interval &) const = default;
};

/// A set of iterations: an interval for each of the first counters.
using Box = std::vector<Interval>;

/// Bounds every node over the iterations in a box. Counters that the box does
/// not name take every value below their trip count.
class Bounds {
public:
  Bounds(const abi::Loop &loop, const abi::U64 *values,
         std::span<const Interval> box = {});

  Interval operator[](abi::U32 node) const { return intervals[node]; }

  /// The most iterations that a counter's loop makes.
  std::uint64_t maxCount(abi::U32 counter) const;

private:
  const abi::Loop &loop;
  std::vector<Interval> intervals;
};

/// Bounds a two-operand node of the given width.
Interval applyBinary(abi::Op op, unsigned bits, Interval a, Interval b);

} // namespace tornado

#endif // TORNADO_RUNTIME_FOOTPRINT_BOUNDS_H
