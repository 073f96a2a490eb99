#include "Footprint/Ownership.h"

#include "Support/Failure.h"

#include <bit>
#include <cstdlib>
#include <memory>
#include <numeric>

namespace tornado {
namespace {

using abi::Mode;

/// Whether they are different fields of the elements of one array.
bool areInterleaved(const LoopCall &call, const abi::Access &a,
                    const abi::Access &b) {
  const std::uint64_t period = std::gcd(a.period, b.period);
  if (a.root == abi::none || b.root == abi::none || period == 0)
    return false;
  const Wide distance = Wide{call.rootAddress(b.root)} + b.phase -
                        call.rootAddress(a.root) - a.phase;
  const Wide gap = (distance % period + period) % period;
  return gap >= a.width && period - gap >= b.width;
}

bool areProvedApart(const LoopCall &call, const abi::Access &a,
                    const abi::Access &b) {
  if (a.root != b.root || a.root == abi::none)
    return false;
  const abi::U32 proof = call.loop.roots[a.root].apartValue;
  return proof != abi::none && call.values[proof];
}

/// Whether the iterations along some dimension all have the same elements.
bool staysInPlace(const LoopCall &call, const AccessFootprint &found) {
  for (abi::U32 dimension = 0;
       found.pattern && dimension < call.loop.dimensions; ++dimension)
    if (call.counts[dimension] > 1 &&
        found.pattern->axis(dimension).stride == 0)
      return true;
  return false;
}

/// Which iteration has touched each piece of some ranges, and how.
class Owners {
public:
  Owners(const LoopCall &call, const Footprint &footprint,
         std::span<const abi::U32> contenders)
      : loop(call.loop), manners(loop.accesses.size, ignored) {
    std::uint64_t alignments = 0;
    for (const abi::U32 index : contenders) {
      const abi::Access &access = loop.accesses[index];
      manners[index] = mannerOf(access, contenders);
      alignments |= access.width;
      for (const Range range : footprint.rangesOf(index)) {
        alignments |= range.begin;
        ranges.push_back(range);
      }
    }
    ranges = coalesce(std::move(ranges));
    pieceShift = std::countr_zero(alignments);
    std::uint64_t pieces = 0;
    for (const Range range : ranges)
      firstPieces.push_back(
          std::exchange(pieces, pieces + (range.size() >> pieceShift) + 1));
    // Pages that no iteration reaches are never filled.
    entries.reset(static_cast<Entry *>(std::calloc(pieces + 1, sizeof(Entry))));
    if (!entries)
      throw std::bad_alloc();
  }

  void visit(abi::U32 access, std::uint64_t address, std::uint64_t iteration) {
    const std::uint64_t manner = manners[access];
    if (manner == ignored)
      return;
    const Range touched{address, address + loop.accesses[access].width};
    if (!ranges[recent].contains(touched)) {
      const auto next =
          std::ranges::upper_bound(ranges, address, {}, &Range::begin);
      if (next == ranges.begin() || !next[-1].contains(touched)) {
        contested = &loop.accesses[access];
        return;
      }
      recent = next - ranges.begin() - 1;
    }
    const std::uint64_t first =
        firstPieces[recent] + ((address - ranges[recent].begin) >> pieceShift);
    for (Entry &entry :
         std::span(entries.get() + first, touched.size() >> pieceShift))
      if (!admit(entry, iteration + 1, manner))
        contested = &loop.accesses[access];
  }

  void throwIfContested() const {
    if (contested)
      throw Failure(concat("two iterations change one element of ",
                           contested->name,
                           " in a way that cannot be done atomically"));
  }

private:
  /// Iterations may share a piece only if all touch it in one manner, which is
  /// not `exclusive`.
  enum : std::uint16_t { exclusive, reading, firstCommuting, ignored = 0xffff };

  struct Entry {
    /// One more than the iteration, 0 for none, or `several`.
    std::uint64_t owner : 48;
    std::uint64_t manner : 16;
  };
  static constexpr std::uint64_t several = (std::uint64_t{1} << 48) - 1;

  std::uint16_t mannerOf(const abi::Access &access,
                         std::span<const abi::U32> contenders) const {
    if (access.mode == Mode::Read)
      return reading;
    const auto alike = std::ranges::find_if(contenders, [&](abi::U32 other) {
      return loop.accesses[other].commutesAs == access.commutesAs &&
             loop.accesses[other].width == access.width;
    });
    const auto manner = firstCommuting + (alike - contenders.begin());
    return access.commutesAs && manner < ignored ? manner : exclusive;
  }

  static bool admit(Entry &entry, std::uint64_t owner, std::uint64_t manner) {
    if (entry.owner == 0)
      entry = {owner, manner};
    else if (entry.owner == owner)
      entry.manner = entry.manner == manner ? manner : exclusive;
    else if (entry.manner == manner && manner != exclusive)
      entry.owner = several;
    else
      return false;
    return true;
  }

  const abi::Loop &loop;
  /// For each access.
  std::vector<std::uint16_t> manners;
  std::vector<Range> ranges;
  std::vector<std::uint64_t> firstPieces;
  unsigned pieceShift = 0;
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

bool mayMeet(const LoopCall &call, const Footprint &footprint, abi::U32 first,
             abi::U32 second, std::span<const std::int64_t> dimensions) {
  const abi::Access &a = call.loop.accesses[first],
                    &b = call.loop.accesses[second];
  const AccessFootprint &p = footprint.accesses[first],
                        &q = footprint.accesses[second];
  if (a.root == abi::none || b.root == abi::none) {
    const std::vector<Range> ranges = footprint.rangesOf(first);
    return std::ranges::any_of(footprint.rangesOf(second), [&](Range range) {
      return overlapsAny(ranges, range);
    });
  }
  if (!p.range.overlaps(q.range) || areInterleaved(call, a, b))
    return false;
  return !p.pattern || !q.pattern ||
         findCollision(*p.pattern, *q.pattern, dimensions,
                       [](const Point &, const Point &) { return true; }) !=
             Verdict::No;
}

std::vector<abi::U32> findContenders(const LoopCall &call,
                                     const Footprint &footprint) {
  const abi::Table<abi::Access> &accesses = call.loop.accesses;
  std::vector<abi::U32> writes;
  for (abi::U32 index = 0; index < accesses.size; ++index)
    if (accesses[index].mode != Mode::Read &&
        std::ranges::none_of(call.loop.cells, [&](const abi::Cell &cell) {
          return cell.root != abi::none && cell.root == accesses[index].root;
        }))
      writes.push_back(index);

  std::vector<bool> contends(accesses.size);
  auto consider = [&](abi::U32 a, abi::U32 b) {
    const bool isOpen =
        !areProvedApart(call, accesses[a], accesses[b]) &&
        ((accesses[a].flags | accesses[b].flags) & abi::Inspected) &&
        !(footprint.accesses[a].exact && footprint.accesses[b].exact) &&
        mayMeet(call, footprint, a, b, call.counts);
    if (isOpen)
      contends[a] = contends[b] = true;
    return isOpen;
  };
  for (const abi::U32 write : writes) {
    const abi::Access &access = accesses[write];
    bool modifies = access.mode == Mode::Update || access.flags & abi::Claims;
    const bool isShared =
        staysInPlace(call, footprint.accesses[write]) ||
        (access.flags & abi::Claims && access.flags & abi::Linear);
    for (abi::U32 read = 0; read < accesses.size; ++read)
      if (accesses[read].mode == Mode::Read &&
          (isShared ||
           (access.element && accesses[read].element == access.element)) &&
          !(accesses[read].flags & abi::Tolerant))
        modifies |= consider(write, read);
    // Only the conditions can tell whether overlapping arguments collide.
    for (abi::U32 other = 0; other < accesses.size; ++other)
      if (accesses[other].root != access.root &&
          footprint.accesses[write].pattern &&
          footprint.accesses[other].pattern &&
          !commute(access, accesses[other]) &&
          !(accesses[other].flags & abi::Tolerant))
        consider(write, other);
    for (const abi::U32 other : writes)
      if (modifies && !commute(access, accesses[other]))
        consider(write, other);
  }
  std::vector<abi::U32> contenders;
  for (abi::U32 index = 0; index < accesses.size; ++index)
    if (contends[index])
      contenders.push_back(index);
  return contenders;
}

void checkOwnership(const LoopCall &call, const Footprint &footprint,
                    std::span<const abi::U32> contenders,
                    Inspector &inspector) {
  Owners owners(call, footprint, contenders);
  for (const abi::U32 index : contenders)
    if (const std::optional<StridedAccess> &pattern =
            footprint.accesses[index].pattern;
        pattern && !(call.loop.accesses[index].flags & abi::Inspected))
      visitPattern(call, *pattern, index, owners);
  const std::int64_t perRow = call.iterations / call.counts[0];
  auto check = [&](const Box &part) {
    const std::uint64_t first = (part[0].low - call.firsts[0]) * perRow;
    inspector.visitEach(part, [&](abi::U32 access, std::uint64_t address,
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
