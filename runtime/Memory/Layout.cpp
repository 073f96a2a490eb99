#include "Memory/Layout.h"

namespace tornado {

Layout Layout::separate(std::vector<Range> ranges) {
  Layout layout;
  for (const Range host : coalesce(std::move(ranges))) {
    const std::uint64_t offset = host.begin % alignment;
    layout.segments.push_back(
        {host, static_cast<std::uint32_t>(layout.bufferSizes.size()), offset});
    layout.bufferSizes.push_back(roundUp(offset + host.size(), alignment));
  }
  return layout;
}

Layout Layout::packed(std::vector<Range> ranges, std::uint64_t reserved) {
  Layout layout;
  std::uint64_t used = roundUp(reserved, alignment);
  for (const Range host : coalesce(std::move(ranges))) {
    const std::uint64_t offset = used + host.begin % alignment;
    layout.segments.push_back({host, 0, offset});
    used = roundUp(offset + host.size(), alignment);
  }
  layout.bufferSizes = {used};
  return layout;
}

const Layout::Segment &Layout::find(Range range) const {
  return *std::ranges::partition_point(segments, [&](const Segment &segment) {
    return segment.host.end <= range.begin;
  });
}

} // namespace tornado
