#include "Support/StridedRange.h"

namespace tornado {

std::optional<StridedRange> StridedRange::of(Range first,
                                             std::vector<Axis> axes) {
  std::ranges::sort(axes, {}, &Axis::stride);
  StridedRange range;
  range.begin = first.begin;
  range.width = first.size();
  for (const Axis axis : axes) {
    if (axis.count == 1)
      continue;
    if (range.axes.empty() && axis.stride <= range.width)
      range.width += axis.stride * (axis.count - 1);
    else if (axis.stride >= range.extentOf(range.axes))
      range.axes.push_back(axis);
    else
      return std::nullopt;
  }
  return range;
}

std::uint64_t StridedRange::extentOf(std::span<const Axis> inner) const {
  std::uint64_t extent = width;
  for (const auto [stride, count] : inner)
    extent += stride * (count - 1);
  return extent;
}

} // namespace tornado
