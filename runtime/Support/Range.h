#ifndef TORNADO_RUNTIME_SUPPORT_RANGE_H
#define TORNADO_RUNTIME_SUPPORT_RANGE_H

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace tornado {

/// Host addresses from `begin` up to, and without, `end`.
struct Range {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;

  bool empty() const { return begin >= end; }
  std::uint64_t size() const { return empty() ? 0 : end - begin; }
  bool contains(Range other) const {
    return other.empty() || (begin <= other.begin && other.end <= end);
  }
  Range intersect(Range other) const {
    return {std::max(begin, other.begin), std::min(end, other.end)};
  }
  bool overlaps(Range other) const { return !intersect(other).empty(); }
  Range hull(Range other) const {
    if (empty() || other.empty())
      return empty() ? other : *this;
    return {std::min(begin, other.begin), std::max(end, other.end)};
  }
  bool operator==(const Range &) const = default;
};

/// Holds any sum or product of two 64-bit integers.
__extension__ using Wide = __int128;

inline std::uint64_t ceilDivide(std::uint64_t a, std::uint64_t b) {
  return a / b + (a % b != 0);
}

inline std::uint64_t roundUp(std::uint64_t size, std::uint64_t step) {
  return ceilDivide(size, step) * step;
}

/// The least range around `range` whose ends are multiples of `step`.
inline Range alignOutwards(Range range, std::uint64_t step) {
  return {range.begin / step * step, roundUp(range.end, step)};
}

inline constexpr Range allAddresses{0, UINT64_MAX};

/// Sorts the ranges and joins those that overlap or touch.
std::vector<Range> coalesce(std::vector<Range> ranges);

/// The parts of `ranges` outside `holes`. Both must be coalesced.
std::vector<Range> subtract(const std::vector<Range> &ranges,
                            const std::vector<Range> &holes);

std::uint64_t totalSize(const std::vector<Range> &ranges);

/// Whether `range` meets any of the coalesced `ranges`.
bool overlapsAny(const std::vector<Range> &ranges, Range range);

/// Those of them that it meets.
std::span<const Range> overlapping(const std::vector<Range> &ranges,
                                   Range range);

template <typename T = std::byte>
T *hostPointer(std::uint64_t address) {
  return reinterpret_cast<T *>(address);
}

inline std::uint64_t hostAddress(const void *pointer) {
  return reinterpret_cast<std::uint64_t>(pointer);
}

} // namespace tornado

#endif // TORNADO_RUNTIME_SUPPORT_RANGE_H
