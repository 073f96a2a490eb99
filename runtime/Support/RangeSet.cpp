#include "Support/RangeSet.h"

namespace tornado {

std::vector<Range>::const_iterator
RangeSet::after(std::uint64_t address) const {
  return std::ranges::partition_point(
      ranges, [&](Range range) { return range.end <= address; });
}

bool RangeSet::contains(Range range) const {
  const auto found = after(range.begin);
  return range.empty() || (found != ranges.end() && found->contains(range));
}

bool RangeSet::add(Range range) {
  if (contains(range))
    return false;
  const auto first = std::ranges::partition_point(
      ranges, [&](Range other) { return other.end < range.begin; });
  auto last = first;
  for (; last != ranges.end() && last->begin <= range.end; ++last)
    range = range.hull(*last);
  ranges.insert(ranges.erase(first, last), range);
  return true;
}

bool RangeSet::remove(Range range) {
  if (!overlaps(range))
    return false;
  const auto first = after(range.begin);
  const auto last = std::find_if(first, ranges.cend(), [&](Range other) {
    return other.begin >= range.end;
  });
  const Range below{first->begin, range.begin},
      above{range.end, std::prev(last)->end};
  auto position = ranges.erase(first, last);
  for (const Range rest : {above, below})
    if (!rest.empty())
      position = ranges.insert(position, rest);
  return true;
}

std::vector<Range> RangeSet::within(Range range) const {
  std::vector<Range> parts;
  for (auto next = after(range.begin);
       next != ranges.end() && next->overlaps(range); ++next)
    parts.push_back(next->intersect(range));
  return parts;
}

Range RangeSet::gapAround(Range range) const {
  const auto next = after(range.begin);
  return {next == ranges.begin() ? 0 : std::prev(next)->end,
          next == ranges.end() ? UINT64_MAX : next->begin};
}

} // namespace tornado
