#ifndef TORNADO_RUNTIME_SUPPORT_RANGESET_H
#define TORNADO_RUNTIME_SUPPORT_RANGESET_H

#include "Support/Range.h"

#include <iterator>

namespace tornado {

/// A set of addresses, as sorted ranges that do not touch. A change costs as
/// much as its distance from the last one, so a table's rows can come and go
/// one by one. It keeps its storage, since a signal handler may change a set
/// that its thread is reading.
class RangeSet {
public:
  struct Iterator {
    using iterator_category = std::forward_iterator_tag;
    using value_type = Range;
    using difference_type = std::ptrdiff_t;
    using pointer = const Range *;
    using reference = const Range &;

    const Range &operator*() const { return set->at(index); }
    const Range *operator->() const { return &**this; }
    Iterator &operator++() { return *this = {set, index + 1}; }
    Iterator operator++(int) { return {set, index++}; }
    bool operator==(const Iterator &) const = default;

    const RangeSet *set = nullptr;
    std::size_t index = 0;
  };

  RangeSet() = default;
  explicit RangeSet(std::vector<Range> ranges)
      : slots(coalesce(std::move(ranges))) {}

  /// Each says whether the set changed.
  bool add(Range range);
  bool remove(Range range);

  /// The number of ranges.
  std::size_t size() const { return slots.size() - gap.size; }
  bool empty() const { return size() == 0; }
  bool contains(Range range) const;
  bool overlaps(Range range) const;
  /// The parts of `range` that are in the set, and those that are not.
  std::vector<Range> within(Range range) const;
  std::vector<Range> missing(Range range) const {
    return subtract({range}, within(range));
  }
  /// The largest range of the set that holds the address, or an empty one.
  Range around(std::uint64_t address) const;
  /// The largest range around `range`, which the set must not overlap, that
  /// the set leaves out.
  Range gapAround(Range range) const;
  Range hull() const {
    return empty() ? Range{} : Range{at(0).begin, at(size() - 1).end};
  }

  Iterator begin() const { return {this, 0}; }
  Iterator end() const { return {this, size()}; }

private:
  const Range &at(std::size_t index) const {
    return slots[index < gap.start ? index : index + gap.size];
  }
  /// The first range that ends after the address.
  std::size_t after(std::uint64_t address) const;
  /// Puts the parts that are not empty in place of some ranges.
  void replace(std::size_t first, std::size_t last,
               std::initializer_list<Range> parts);

  /// The slots that are not in use. It leaves with them, in a move.
  struct Gap {
    Gap() = default;
    Gap(const Gap &) = default;
    Gap &operator=(const Gap &) = default;
    Gap(Gap &&other) noexcept { *this = std::move(other); }
    Gap &operator=(Gap &&other) noexcept {
      start = std::exchange(other.start, 0);
      size = std::exchange(other.size, 0);
      return *this;
    }

    std::size_t start = 0, size = 0;
  };

  std::vector<Range> slots;
  Gap gap;
};

} // namespace tornado

#endif // TORNADO_RUNTIME_SUPPORT_RANGESET_H
