#include "Support/RangeSet.h"

#include <span>

namespace tornado {

std::size_t RangeSet::after(std::uint64_t address) const {
  auto countBefore = [&](std::span<const Range> part) -> std::size_t {
    return std::ranges::partition_point(
               part, [&](Range range) { return range.end <= address; }) -
           part.begin();
  };
  const std::span all(slots);
  const std::size_t low = countBefore(all.first(gap.start));
  return low < gap.start ? low
                         : low + countBefore(all.subspan(gap.start + gap.size));
}

void RangeSet::replace(std::size_t first, std::size_t last,
                       std::initializer_list<Range> parts) {
  for (; gap.start > first; --gap.start)
    slots[gap.start + gap.size - 1] = slots[gap.start - 1];
  for (; gap.start < first; ++gap.start)
    slots[gap.start] = slots[gap.start + gap.size];
  gap.size += last - first;
  for (const Range part : parts) {
    if (part.empty())
      continue;
    if (gap.size == 0) {
      const std::size_t more = slots.size() + 2;
      slots.insert(slots.begin() + static_cast<std::ptrdiff_t>(gap.start), more,
                   {});
      gap.size = more;
    }
    slots[gap.start++] = part;
    --gap.size;
  }
}

Range RangeSet::around(std::uint64_t address) const {
  const std::size_t found = after(address);
  return found < size() && at(found).begin <= address ? at(found) : Range{};
}

bool RangeSet::contains(Range range) const {
  return around(range.begin).contains(range);
}

bool RangeSet::overlaps(Range range) const {
  const std::size_t found = after(range.begin);
  return found < size() && at(found).overlaps(range);
}

bool RangeSet::add(Range range) {
  if (contains(range))
    return false;
  const std::size_t first = range.begin ? after(range.begin - 1) : 0;
  std::size_t last = first;
  for (; last < size() && at(last).begin <= range.end; ++last)
    range = range.hull(at(last));
  replace(first, last, {range});
  return true;
}

bool RangeSet::remove(Range range) {
  if (!overlaps(range))
    return false;
  const std::size_t first = after(range.begin);
  std::size_t last = first;
  while (last < size() && at(last).begin < range.end)
    ++last;
  replace(first, last,
          {{at(first).begin, range.begin}, {range.end, at(last - 1).end}});
  return true;
}

std::vector<Range> RangeSet::within(Range range) const {
  std::vector<Range> parts;
  for (std::size_t next = after(range.begin);
       next < size() && at(next).overlaps(range); ++next)
    parts.push_back(at(next).intersect(range));
  return parts;
}

Range RangeSet::gapAround(Range range) const {
  const std::size_t next = after(range.begin);
  return {next ? at(next - 1).end : 0,
          next < size() ? at(next).begin : UINT64_MAX};
}

} // namespace tornado
