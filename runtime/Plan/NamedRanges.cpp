#include "Plan/NamedRanges.h"

namespace tornado {

NamedRanges::NamedRanges(std::vector<Buffer> given) {
  std::ranges::sort(given, {},
                    [](const Buffer &buffer) { return buffer.range.begin; });
  for (const Buffer &buffer : given) {
    if (buffer.range.empty())
      continue;
    all.add(buffer.range);
    if (buffers.empty() || !buffers.back().range.overlaps(buffer.range))
      buffers.push_back(buffer);
    buffers.back().range = buffers.back().range.hull(buffer.range);
    buffers.back().isWholeObject |= buffer.isWholeObject;
  }
}

std::vector<NamedRanges::Buffer>::const_iterator
NamedRanges::after(std::uint64_t address) const {
  return std::ranges::partition_point(buffers, [&](const Buffer &buffer) {
    return buffer.range.end <= address;
  });
}

Range NamedRanges::widen(Range range, std::uint64_t maxSize) const {
  Range wider = range;
  for (auto next = after(range.begin);
       next != buffers.end() && next->range.overlaps(range); ++next)
    if (next->range.size() <= maxSize)
      wider = wider.hull(next->range);
  return wider;
}

Range NamedRanges::objectAt(std::uint64_t address) const {
  const auto found = after(address);
  return found != buffers.end() && found->isWholeObject &&
                 found->range.begin <= address
             ? found->range
             : Range{};
}

bool NamedRanges::has(const Buffer &buffer) const {
  const auto found = after(buffer.range.begin);
  return found != buffers.end() && *found == buffer;
}

bool NamedRanges::has(Range range) const {
  const auto found = after(range.begin);
  return found != buffers.end() && found->range == range;
}

} // namespace tornado
