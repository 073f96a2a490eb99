#include "Residency/CopyRuns.h"

namespace tornado {

std::vector<std::span<const Range>>
groupForCopies(std::span<const Range> ranges,
               const std::function<bool(Range)> &isNeeded) {
  // A copy's start costs as much as its first hundred kilobytes.
  constexpr std::uint64_t small = 256 << 10, nearby = 8 << 10, most = 16 << 20;
  constexpr std::size_t few = 4;
  std::vector<std::span<const Range>> runs;
  while (!ranges.empty()) {
    std::size_t length = 1;
    for (; length < ranges.size(); ++length) {
      const Range last = ranges[length - 1], next = ranges[length];
      if (std::max(last.size(), next.size()) > small ||
          next.begin - last.end > nearby ||
          next.end - ranges.front().begin > most ||
          isNeeded({last.end, next.begin}))
        break;
    }
    length = length < few ? 1 : length;
    runs.push_back(ranges.first(length));
    ranges = ranges.subspan(length);
  }
  return runs;
}

/// How many times the first `period` ranges come, each time equally far on.
static std::size_t countRepeats(std::span<const Range> ranges,
                                std::size_t period) {
  const std::uint64_t stride = ranges[period].begin - ranges[0].begin;
  std::size_t next = period;
  while (next < ranges.size() &&
         ranges[next].begin == ranges[next - period].begin + stride &&
         ranges[next].size() == ranges[next - period].size())
    ++next;
  return stride > INT32_MAX ? 1 : next / period;
}

std::vector<Column> takeColumns(std::vector<Range> &ranges) {
  constexpr std::size_t maxPeriod = 16, leastRepeats = 4;
  constexpr std::uint64_t small = 64 << 10;
  std::vector<Column> columns;
  std::vector<Range> rest;
  for (std::span<const Range> left = ranges; !left.empty();) {
    std::size_t period = 0, repeats = leastRepeats - 1;
    for (std::size_t tried = 1;
         tried <= std::min(maxPeriod, left.size() / leastRepeats) &&
         left[tried - 1].size() <= small;
         ++tried)
      if (const std::size_t count = countRepeats(left, tried);
          count >= leastRepeats && count * tried > 2 * repeats * period) {
        period = tried;
        repeats = count;
      }
    for (const Range first : left.first(period))
      columns.push_back({first.begin, first.size(),
                         left[period].begin - left[0].begin, repeats});
    if (period == 0)
      rest.push_back(left.front());
    left = left.subspan(std::max<std::size_t>(period * repeats, 1));
  }
  ranges = std::move(rest);
  return columns;
}

} // namespace tornado
