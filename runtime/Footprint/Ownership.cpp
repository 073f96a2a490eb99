#include "Footprint/Ownership.h"

#include <bit>
#include <cstdlib>
#include <memory>

namespace tornado {
namespace {

abi::U16 mannerOf(const abi::Access &access, const abi::Loop &loop,
                  std::span<const abi::U32> contenders) {
  if (access.mode == abi::Mode::Read)
    return abi::Reading;
  const auto alike = std::ranges::find_if(contenders, [&](abi::U32 other) {
    return loop.accesses[other].commutesAs == access.commutesAs &&
           loop.accesses[other].width == access.width;
  });
  const std::int64_t manner =
      std::int64_t{abi::FirstCommuting} + (alike - contenders.begin());
  return access.commutesAs && manner <= UINT16_MAX
             ? manner
             : std::int64_t{abi::Exclusive};
}

/// The host takes reads and writes as they come, so here reads enter too.
class Owners {
public:
  Owners(const abi::Loop &loop, const OwnerTable &table)
      : loop(loop), table(table),
        // Pages that no iteration reaches are never filled.
        entries(static_cast<Entry *>(
            std::calloc(table.pieces + 1, sizeof(Entry)))) {
    if (!entries)
      throw std::bad_alloc();
  }

  void visit(abi::U32 access, std::uint64_t address, std::uint64_t iteration) {
    const std::uint64_t manner = table.manners[access];
    if (manner == abi::Unclaimed)
      return;
    const Range touched{address, address + loop.accesses[access].width};
    if (!table.ranges[recent].contains(touched)) {
      const std::optional<std::size_t> found = table.find(touched);
      if (!found) {
        contested = &loop.accesses[access];
        return;
      }
      recent = *found;
    }
    const std::uint64_t first =
        table.firstPieces[recent] +
        ((address - table.ranges[recent].begin) >> table.pieceShift);
    for (Entry &entry :
         std::span(entries.get() + first, touched.size() >> table.pieceShift))
      if (!admit(entry, iteration + 1, manner))
        contested = &loop.accesses[access];
  }

  void throwIfContested() const {
    if (contested)
      throw Collision(*contested);
  }

private:
  struct Entry {
    std::uint64_t manner : abi::MannerBits;
    std::uint64_t owner : 64 - abi::MannerBits;
  };

  static bool admit(Entry &entry, std::uint64_t owner, std::uint64_t manner) {
    if (entry.owner == 0)
      entry = {manner, owner};
    else if (entry.owner == owner)
      entry.manner =
          entry.manner == manner ? manner : std::uint64_t{abi::Exclusive};
    else if (entry.manner == manner && manner != abi::Exclusive)
      entry.owner = abi::Several;
    else
      return false;
    return true;
  }

  const abi::Loop &loop;
  const OwnerTable &table;
  std::size_t recent = 0;
  std::unique_ptr<Entry, decltype([](Entry *block) { std::free(block); })>
      entries;
  const abi::Access *contested = nullptr;
};

/// An inspector leaves out the accesses that a formula gives.
void visitPattern(const LoopCall &call, const StridedAccess &pattern,
                  abi::U32 access, Owners &owners) {
  std::vector<StridedAccess::Axis> axes;
  axes.reserve(call.loop.dimensions + pattern.axes.size());
  for (abi::U32 dimension = 0; dimension < call.loop.dimensions; ++dimension)
    axes.push_back(
        {dimension, pattern.axis(dimension).stride, call.counts[dimension]});
  for (const StridedAccess::Axis &axis : pattern.axes)
    if (axis.counter >= call.loop.dimensions)
      axes.push_back(axis);
  auto walk = [&](auto &self, std::size_t depth, std::uint64_t address,
                  std::uint64_t iteration) -> void {
    if (depth == axes.size())
      return owners.visit(access, address, iteration);
    const auto [counter, stride, count] = axes[depth];
    for (std::int64_t step = 0; step < count; ++step)
      self(self, depth + 1, address + step * stride,
           counter < call.loop.dimensions ? iteration * count + step
                                          : iteration);
  };
  walk(walk, 0, pattern.base, 0);
}

} // namespace

OwnerTable::OwnerTable(const LoopCall &call, const Footprint &footprint,
                       std::span<const abi::U32> contenders)
    : manners(call.loop.accesses.size, abi::Unclaimed) {
  std::uint64_t alignments = 0;
  for (const abi::U32 index : contenders) {
    const abi::Access &access = call.loop.accesses[index];
    manners[index] = mannerOf(access, call.loop, contenders);
    alignments |= access.width;
    for (const Range range : footprint.rangesOf(index)) {
      alignments |= range.begin;
      ranges.push_back(range);
    }
  }
  ranges = coalesce(std::move(ranges));
  pieceShift = std::countr_zero(alignments);
  for (const Range range : ranges)
    firstPieces.push_back(
        std::exchange(pieces, pieces + (range.size() >> pieceShift) + 1));
}

std::optional<std::size_t> OwnerTable::find(Range bytes) const {
  const auto next =
      std::ranges::upper_bound(ranges, bytes.begin, {}, &Range::begin);
  if (next == ranges.begin() || !next[-1].contains(bytes))
    return std::nullopt;
  return next - ranges.begin() - 1;
}

void checkOwnership(const LoopCall &call, const Footprint &footprint,
                    const OwnerTable &table,
                    const std::function<Inspector &()> &inspector) {
  Owners owners(call.loop, table);
  bool needsInspector = false;
  for (abi::U32 index = 0; index < call.loop.accesses.size; ++index) {
    const std::optional<StridedAccess> &pattern =
        footprint.accesses[index].pattern;
    if (table.manners[index] == abi::Unclaimed)
      continue;
    if (call.loop.accesses[index].flags & abi::Inspected)
      needsInspector = true;
    else if (pattern)
      visitPattern(call, *pattern, index, owners);
  }
  owners.throwIfContested();
  if (!needsInspector)
    return;
  const std::int64_t perRow = call.iterations / call.counts[0];
  auto check = [&](const Box &part) {
    const std::uint64_t first = (part[0].low - call.firsts[0]) * perRow;
    inspector().visitEach(part, [&](abi::U32 access, std::uint64_t address,
                                    std::uint64_t iteration) {
      owners.visit(access, address, first + iteration);
    });
    owners.throwIfContested();
    return true;
  };
  // A loop that collides at all mostly does so early.
  if (call.loop.hasScan)
    check(call.box());
  else
    inParts(call.box(), check);
}

} // namespace tornado
