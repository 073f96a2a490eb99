#include "Residency/SharedMappings.h"

namespace tornado {

/// The addresses in `first` of the bytes that `second` has elsewhere.
static Range commonPart(const Mapping &first, const Mapping &second) {
  if (first.file != second.file || first.origin == second.origin)
    return {};
  auto offsets = [](const Mapping &mapping) {
    return Range{mapping.range.begin - mapping.origin,
                 mapping.range.end - mapping.origin};
  };
  const Range both = offsets(first).intersect(offsets(second));
  return both.empty()
             ? Range{}
             : Range{both.begin + first.origin, both.end + first.origin};
}

std::vector<Mapping> SharedMappings::within(const std::vector<Range> &ranges) {
  std::vector<Mapping> parts;
  for (const Range range : ranges)
    for (const Mapping &mapping : space.sharedAround(range))
      if (mapping.range.overlaps(range))
        parts.emplace_back(mapping).range = mapping.range.intersect(range);
  return parts;
}

bool SharedMappings::meets(const std::vector<Range> &ranges) {
  return !within(ranges).empty();
}

std::vector<Range>
SharedMappings::sharedParts(const std::vector<Range> &ranges) {
  std::vector<Range> parts;
  for (const Mapping &mapping : within(ranges))
    parts.push_back(mapping.range);
  return coalesce(std::move(parts));
}

std::vector<Range>
SharedMappings::aliasedParts(const std::vector<Range> &ranges) {
  std::vector<Range> parts;
  for (const Mapping &used : within(ranges))
    for (const Mapping &other : space.sharedAround(allAddresses))
      if (used.isWritable || other.isWritable)
        parts.push_back(commonPart(used, other));
  return coalesce(std::move(parts));
}

bool SharedMappings::alias(const std::vector<Range> &written,
                           const std::vector<Range> &used) {
  const std::vector<Mapping> others = within(used);
  return std::ranges::any_of(within(written), [&](const Mapping &changed) {
    return std::ranges::any_of(others, [&](const Mapping &other) {
      return !commonPart(changed, other).empty();
    });
  });
}

} // namespace tornado
