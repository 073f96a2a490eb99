#include "Support/Range.h"

namespace tornado {

std::vector<Range> coalesce(std::vector<Range> ranges) {
  std::erase_if(ranges, [](Range range) { return range.empty(); });
  std::sort(ranges.begin(), ranges.end(),
            [](Range a, Range b) { return a.begin < b.begin; });
  std::size_t kept = 0;
  for (const Range range : ranges) {
    if (kept && range.begin <= ranges[kept - 1].end)
      ranges[kept - 1].end = std::max(ranges[kept - 1].end, range.end);
    else
      ranges[kept++] = range;
  }
  ranges.resize(kept);
  return ranges;
}

static auto firstEndingAfter(const std::vector<Range> &ranges,
                             std::uint64_t address) {
  return std::partition_point(ranges.begin(), ranges.end(), [&](Range range) {
    return range.end <= address;
  });
}

std::vector<Range> subtract(const std::vector<Range> &ranges,
                            const std::vector<Range> &holes) {
  std::vector<Range> rest;
  for (Range range : ranges) {
    for (auto hole = firstEndingAfter(holes, range.begin);
         hole != holes.end() && hole->begin < range.end; ++hole) {
      if (range.begin < hole->begin)
        rest.push_back({range.begin, hole->begin});
      range.begin = hole->end;
    }
    if (!range.empty())
      rest.push_back(range);
  }
  return rest;
}

std::uint64_t totalSize(const std::vector<Range> &ranges) {
  std::uint64_t total = 0;
  for (const Range range : ranges)
    total += range.size();
  return total;
}

std::span<const Range> overlapping(const std::vector<Range> &ranges,
                                   Range range) {
  const auto first = firstEndingAfter(ranges, range.begin);
  return {first, std::partition_point(first, ranges.end(), [&](Range other) {
            return other.overlaps(range);
          })};
}

bool overlapsAny(const std::vector<Range> &ranges, Range range) {
  const auto next = firstEndingAfter(ranges, range.begin);
  return next != ranges.end() && next->overlaps(range);
}

} // namespace tornado
