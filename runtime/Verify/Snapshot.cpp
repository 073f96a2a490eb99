#include "Verify/Snapshot.h"

#include <cstring>

namespace tornado {

Snapshot::Snapshot(const std::vector<Range> &ranges) {
  for (const Range range : ranges)
    parts.push_back(
        {range, {hostPointer(range.begin), hostPointer(range.end)}});
}

BackingStore Snapshot::backingStore() {
  BackingStore backingStore;
  for (auto &[range, bytes] : parts)
    backingStore.copies.emplace_back(range, hostAddress(bytes.data()));
  return backingStore;
}

void Snapshot::refresh(Range wanted) {
  for (auto &[range, bytes] : parts)
    if (const Range common = range.intersect(wanted); !common.empty())
      std::memcpy(&bytes[common.begin - range.begin], hostPointer(common.begin),
                  common.size());
}

std::optional<std::uint64_t> Snapshot::findChange(std::uint64_t start) const {
  auto part = std::ranges::partition_point(
      parts, [&](const Part &each) { return each.range.end <= start; });
  for (; part != parts.end(); ++part) {
    const std::uint64_t first = std::max(start, part->range.begin);
    const auto [old, now] =
        std::mismatch(part->bytes.begin() + (first - part->range.begin),
                      part->bytes.end(), hostPointer(first));
    if (old != part->bytes.end())
      return hostAddress(now);
  }
  return std::nullopt;
}

void Snapshot::read(Range wanted, void *into) const {
  std::memcpy(into, hostPointer(wanted.begin), wanted.size());
  auto part = std::ranges::partition_point(
      parts, [&](const Part &each) { return each.range.end <= wanted.begin; });
  for (; part != parts.end() && part->range.overlaps(wanted); ++part) {
    const Range common = part->range.intersect(wanted);
    std::memcpy(static_cast<std::byte *>(into) + (common.begin - wanted.begin),
                &part->bytes[common.begin - part->range.begin], common.size());
  }
}

} // namespace tornado
