#ifndef TORNADO_RUNTIME_SUPPORT_RANGESET_H
#define TORNADO_RUNTIME_SUPPORT_RANGESET_H

#include "Support/Range.h"

namespace tornado {

/// A set of addresses, as sorted ranges that do not touch.
class RangeSet {
public:
  /// Each says whether the set changed.
  bool add(Range range);
  bool remove(Range range);

  bool empty() const { return ranges.empty(); }
  bool contains(Range range) const;
  bool overlaps(Range range) const { return overlapsAny(ranges, range); }
  /// The parts of `range` that are in the set, and those that are not.
  std::vector<Range> within(Range range) const;
  std::vector<Range> missing(Range range) const {
    return subtract({range}, within(range));
  }
  /// The largest range around `range`, which the set must not overlap, that
  /// the set leaves out.
  Range gapAround(Range range) const;

  auto begin() const { return ranges.begin(); }
  auto end() const { return ranges.end(); }

private:
  /// The first range that ends after the address.
  std::vector<Range>::const_iterator after(std::uint64_t address) const;

  std::vector<Range> ranges;
};

} // namespace tornado

#endif // TORNADO_RUNTIME_SUPPORT_RANGESET_H
