#include "Footprint/Phases.h"

#include "Footprint/Contenders.h"

namespace tornado {
namespace {

/// Whether formulas give all of its effects, and each is a store of its own.
bool isPlain(const abi::Loop &loop) {
  return !loop.resultSlots && !loop.print && loop.traps.size == 0 &&
         !loop.hasScan && !loop.isFused && loop.dimensions <= 2 &&
         std::ranges::all_of(loop.cells,
                             [](const abi::Cell &cell) {
                               return cell.mode == abi::Mode::Read;
                             }) &&
         std::ranges::all_of(loop.accesses, [](const abi::Access &access) {
           return (access.flags & ~abi::Repeats) == abi::Linear;
         });
}

/// Nothing if the iterations of a box are apart as far as that dimension, in
/// which they must be before it. Otherwise, the places along it of two that
/// meet, if any are known.
std::optional<std::vector<std::int64_t>>
findMeeting(const LoopCall &whole, const Box &box, abi::U32 dimension) {
  const LoopCall call(whole, box);
  const Footprint footprint = findFootprint(call);
  const abi::Table<abi::Access> &accesses = call.loop.accesses;
  std::vector<std::int64_t> places;
  auto take = [&](const Point &first, const Point &second) {
    places = {box[dimension].low + first[dimension],
              box[dimension].low + second[dimension]};
    return true;
  };
  for (abi::U32 write = 0; write < accesses.size; ++write)
    for (abi::U32 other = 0;
         accesses[write].mode != abi::Mode::Read && other < accesses.size;
         ++other)
      if (const AccessFootprint &p = footprint.accesses[write],
          &q = footprint.accesses[other];
          p.range.overlaps(q.range) &&
          findCollision(*p.pattern, *q.pattern,
                        std::span(call.counts).first(dimension + 1),
                        take) != Verdict::No)
        return places;
  return std::nullopt;
}

std::vector<Box> cut(const LoopCall &call, const Box &box, abi::U32 dimension) {
  const auto places = findMeeting(call, box, dimension);
  if (!places)
    return {box};
  const Interval all = box[dimension];
  for (const std::int64_t pivot : *places) {
    std::vector<Box> parts;
    for (const Interval part :
         {Interval{all.low, pivot - 1}, {pivot, pivot}, {pivot + 1, all.high}})
      if (part.low <= part.high)
        parts.emplace_back(box)[dimension] = part;
    if (std::ranges::none_of(parts, [&](const Box &part) {
          return findMeeting(call, part, dimension).has_value();
        }))
      return parts;
  }
  return {};
}

} // namespace

/// Once the rows of a box are apart, its columns may be cut too.
std::vector<Box> findPhases(const LoopCall &call) {
  if (!isPlain(call.loop))
    return {};
  std::vector<Box> phases{call.box()};
  for (abi::U32 dimension = 0; dimension < call.loop.dimensions; ++dimension)
    for (const Box &box : std::exchange(phases, {})) {
      const std::vector<Box> parts = cut(call, box, dimension);
      if (parts.empty())
        return {};
      phases.insert(phases.end(), parts.begin(), parts.end());
    }
  return phases;
}

} // namespace tornado
