#include "Footprint/Contenders.h"

#include "Footprint/Dependences.h"

#include <numeric>

namespace tornado {
namespace {

using abi::Mode;

/// Whether they are different fields of the elements of one array.
bool areInterleaved(const LoopCall &call, const abi::Access &a,
                    const abi::Access &b) {
  const std::uint64_t period = std::gcd(a.period, b.period);
  if (period == 0)
    return false;
  const Wide distance = Wide{call.rootAddress(b.root)} + b.phase -
                        call.rootAddress(a.root) - a.phase;
  const Wide gap = (distance % period + period) % period;
  return gap >= a.width && period - gap >= b.width;
}

/// A short string's characters lie between the fields of its table.
bool mayReach(const AccessFootprint &access, Range row) {
  return !access.pattern || row.size() > UINT32_MAX ||
         findCollision(*access.pattern,
                       {static_cast<std::int64_t>(row.begin),
                        static_cast<std::uint32_t>(row.size()),
                        {}},
                       {}, anyPair) != Verdict::No;
}

class ContenderFinder {
public:
  ContenderFinder(const LoopCall &call, const Footprint &footprint)
      : call(call), footprint(footprint), accesses(call.loop.accesses) {}

  std::vector<abi::U32> run() {
    std::vector<bool> contends(accesses.size);
    for (abi::U32 write = 0; write < accesses.size; ++write)
      for (abi::U32 other = 0;
           accesses[write].mode != Mode::Read && other < accesses.size; ++other)
        if ((other >= write || accesses[other].mode == Mode::Read) &&
            !(contends[write] && contends[other]) && isOpen(write, other))
          contends[write] = contends[other] = true;
    std::vector<abi::U32> contenders;
    for (abi::U32 index = 0; index < accesses.size; ++index)
      if (contends[index])
        contenders.push_back(index);
    return contenders;
  }

private:
  bool isOpen(abi::U32 write, abi::U32 other) {
    const abi::Access &a = accesses[write], &b = accesses[other];
    // A kernel checks what it finds in a window.
    if (commute(a, b) || b.flags & abi::Tolerant ||
        (a.flags | b.flags) & abi::Windowed ||
        a.flags & b.flags & abi::Private || isCopiedBack(a) ||
        (write == other && a.flags & abi::Appends) || areProvedApart(a, b))
      return false;
    const AccessFootprint &p = footprint.accesses[write],
                          &q = footprint.accesses[other];
    std::vector<std::int64_t> counts = call.counts;
    // A store may be repeated along a dimension that its value does not follow.
    for (abi::U32 dimension = 0;
         write == other && a.mode == Mode::Write && p.pattern &&
         dimension < std::min<std::size_t>(counts.size(), 64);
         ++dimension)
      if (!(a.variesWith >> dimension & 1) &&
          p.pattern->axis(dimension).stride == 0)
        counts[dimension] = 1;
    // checkDependences reports a collision that is certain.
    if (p.pattern && q.pattern && isCertain(write) && isCertain(other))
      return p.range.overlaps(q.range) &&
             findCollision(*p.pattern, *q.pattern, counts, anyPair) ==
                 Verdict::Unknown;
    return mayMeet(call, footprint, write, other, counts);
  }

  bool isCertain(abi::U32 index) const {
    return footprint.accesses[index].exact ||
           !(accesses[index].flags & abi::Inspected);
  }

  /// One iteration writes back the array of which each has a copy.
  bool isCopiedBack(const abi::Access &write) const {
    return std::ranges::any_of(call.loop.cells, [&](const abi::Cell &cell) {
      return cell.root != abi::none && cell.root == write.root;
    });
  }

  bool areProvedApart(const abi::Access &a, const abi::Access &b) {
    const bool isOneBase = a.root == b.root && a.view == b.view,
               hasProof = isProved(call, b);
    if (a.root != abi::none && b.root != abi::none)
      return isOneBase && hasProof;
    if (isOneBase && !hasProof)
      return false;
    if (!areDisjoint)
      areDisjoint = areBasesDisjoint(call, footprint);
    return *areDisjoint;
  }

  const LoopCall &call;
  const Footprint &footprint;
  const abi::Table<abi::Access> &accesses;
  std::optional<bool> areDisjoint;
};

} // namespace

bool mayMeet(const LoopCall &call, const Footprint &footprint, abi::U32 first,
             abi::U32 second, std::span<const std::int64_t> dimensions) {
  const abi::Access &a = call.loop.accesses[first],
                    &b = call.loop.accesses[second];
  const AccessFootprint &p = footprint.accesses[first],
                        &q = footprint.accesses[second];
  if (a.root == abi::none || b.root == abi::none) {
    if (b.root != abi::none)
      std::swap(first, second);
    const std::vector<Range> ranges = footprint.rangesOf(first);
    return std::ranges::any_of(footprint.rangesOf(second), [&](Range row) {
      return overlapsAny(ranges, row) &&
             mayReach(footprint.accesses[first], row);
    });
  }
  if (!p.range.overlaps(q.range) || areInterleaved(call, a, b))
    return false;
  return !p.pattern || !q.pattern ||
         findCollision(*p.pattern, *q.pattern, dimensions, anyPair) !=
             Verdict::No;
}

/// checkDependences asks more of fused loops.
std::vector<abi::U32> findContenders(const LoopCall &call,
                                     const Footprint &footprint) {
  if (call.loop.isTrusted || call.loop.isFused || call.iterations == 1)
    return {};
  return ContenderFinder(call, footprint).run();
}

} // namespace tornado
