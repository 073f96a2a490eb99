// The span between two addresses that the loop accesses through one root lies
// inside one object, so it is safe to copy. An unguarded linear access gives
// such addresses directly. For any other, interval arithmetic gives a range
// that may be too wide. What reaches beyond the addresses that are known to be
// safe is then narrowed by a search over the counters, by a few iterations of
// the inspector, by the device's survey, or at last by as many iterations as it
// takes.

#include "Footprint/Footprint.h"

#include "Abi/Abandoned.h"
#include "Abi/Formulas.h"
#include "Footprint/Contenders.h"
#include "Footprint/Extremes.h"
#include "Footprint/Ownership.h"

#include <limits>

namespace tornado {
namespace {

constexpr std::int64_t maxCount = std::numeric_limits<std::int64_t>::max();

std::optional<StridedAccess> makePattern(const LoopCall &call,
                                         const abi::LinearForm &form,
                                         std::uint64_t origin,
                                         std::uint32_t width) {
  StridedAccess pattern{
      static_cast<std::int64_t>(origin + call.values[form.baseValue]),
      width,
      {}};
  for (const abi::Term &term : form.terms) {
    std::uint64_t count = call.bounds.maxCount(term.counter);
    if (term.counter < call.loop.dimensions) {
      count = call.counts[term.counter];
      pattern.base = static_cast<std::int64_t>(pattern.base +
                                               call.values[term.strideValue] *
                                                   call.firsts[term.counter]);
    }
    if (count > maxCount)
      return std::nullopt;
    pattern.axes.push_back(
        {term.counter, static_cast<std::int64_t>(call.values[term.strideValue]),
         std::max<std::int64_t>(static_cast<std::int64_t>(count), 1)});
  }
  return pattern;
}

bool holds(const LoopCall &call, const abi::NoWrap &noWrap) {
  // The bias moves the type's least value to zero.
  const std::uint64_t size = std::uint64_t{1} << noWrap.bits;
  const auto pattern =
      makePattern(call, noWrap.form, noWrap.isSigned ? size / 2 : 0, 1);
  const auto hull = pattern ? pattern->hull() : std::nullopt;
  return hull && hull->end <= size;
}

std::optional<StridedAccess> patternOf(const LoopCall &call,
                                       const abi::Access &access) {
  if (!(access.flags & abi::Linear))
    return std::nullopt;
  for (const abi::NoWrap &noWrap : access.noWraps)
    if (!holds(call, noWrap))
      return std::nullopt;
  auto pattern = makePattern(call, access.form, call.rootAddress(access.root),
                             access.width);
  return pattern && pattern->hull() ? pattern : std::nullopt;
}

class FootprintFinder {
public:
  FootprintFinder(const LoopCall &call, const HostMemory &memory)
      : call(call), memory(memory), loop(call.loop), safe(loop.roots.size),
        certain(loop.roots.size) {
    footprint.accesses.resize(loop.accesses.size);
  }

  Footprint run() && {
    findExtents();
    openWindows();
    if (const auto contenders = findContenders(call, footprint);
        !contenders.empty())
      checkContenders(OwnerTable(call, footprint, contenders));
    if (isSpeculative || hasStrayed ||
        (lazyInspector && lazyInspector->hasDoubts()))
      checkReadable();
    footprint.replayed = lazyInspector ? lazyInspector->replayed : 0;
    footprint.mayHaveTrapped = lazyInspector && lazyInspector->mayHaveTrapped();
    return std::move(footprint);
  }

private:
  /// Below this many iterations, inspecting a box is cheaper than splitting it.
  static constexpr Wide leafIterations = 32;
  static constexpr int maxSplits = 512;
  /// So much of the loop's work costs the host no more than a survey's launch.
  /// A long survey is worth more.
  static constexpr std::uint64_t sampleWork = 1 << 15;

  void checkContenders(const OwnerTable &table) {
    footprint.isWide = false;
    if (memory.surveyor &&
        memory.surveyor->checkOwnership(footprint, table, hasDoubts()))
      return noteInspection();
    checkOwnership(call, footprint, table,
                   [&]() -> Inspector & { return inspector(); });
  }

  /// Whether an inspector may compute addresses that the sequential loop does
  /// not, even if no iteration traps.
  bool mayStray() const {
    return isSpeculative || mayAliasIndices || loop.inexactCalls ||
           steersByOwnWrites(loop);
  }

  /// Whether formulas show that it writes, under another name, among the data
  /// that its addresses come from.
  bool writesAmongIndices() const {
    auto rangeOf = [&](const abi::Access &access) {
      const AccessFootprint &found =
          footprint.accesses[&access - loop.accesses.begin()];
      return found.pattern ? found.range : Range{};
    };
    return std::ranges::any_of(loop.accesses, [&](const abi::Access &load) {
      return load.flags & abi::Steers &&
             std::ranges::any_of(loop.accesses, [&](const abi::Access &write) {
               return write.mode != abi::Mode::Read &&
                      write.root != load.root &&
                      rangeOf(write).overlaps(rangeOf(load));
             });
    });
  }

  bool hasDoubts() const { return mayStray() || loop.traps.size; }

  /// An earlier iteration's trap would keep the loop from the extremes.
  void solveClosedForms() {
    if (loop.traps.size == 0)
      std::erase_if(doubtful, [&](abi::U32 index) {
        const abi::Access &access = loop.accesses[index];
        if (!reachExtremes(call, access, safe[access.root]))
          return false;
        narrowToSafe(index);
        return true;
      });
  }

  void narrowToSafe(abi::U32 index) {
    Range &range = footprint.accesses[index].range;
    range = range.intersect(safe[loop.accesses[index].root]);
  }

  /// Where the counters bound the addresses, a few iterations at either end
  /// mostly find the extents.
  bool sample(const Box &all) {
    const std::uint64_t work =
        std::clamp(call.work() / 4096, sampleWork, 64 * sampleWork);
    Wide budget = Wide(work) * call.iterations / (call.work() + 1);
    return budget >= 2 && !loop.hasScan && !findIndicesOnDevice() &&
           (!hasIndexLoads() ||
            std::ranges::all_of(
                doubtful,
                [&](abi::U32 index) {
                  return footprint.accesses[index].pattern.has_value();
                })) &&
           inspectCorners(all) && cover(all, budget);
  }

  /// The checks would then need to know which access reads what.
  bool mayWriteRows(const Surveyor::Extents &seen) const {
    std::vector<Range> written;
    for (abi::U32 index = 0; index < loop.accesses.size; ++index)
      if (const Range range = footprint.accesses[index].range;
          loop.accesses[index].mode != abi::Mode::Read)
        written.push_back(std::ranges::count(inexact, index)
                              ? range.intersect(seen.ranges[index])
                              : range);
    for (const abi::Cell &cell : loop.cells)
      if (cell.mode != abi::Mode::Read)
        written.push_back(call.rangeOf(cell));
    written = coalesce(std::move(written));
    return std::ranges::any_of(seen.rows, [&](const Row &row) {
      return overlapsAny(written, row.range);
    });
  }

  /// They must be safe to copy, and bring no other memory into question.
  bool mayUseWide(const Surveyor::Extents &seen) const {
    auto suits = [&](abi::U32 index) {
      const abi::Access &access = loop.accesses[index];
      if (access.wideExtent == abi::none)
        return false;
      const Range range = seen.wide[index];
      for (abi::U32 other = 0; other < loop.accesses.size; ++other)
        if (loop.accesses[other].mode != abi::Mode::Read &&
            footprint.accesses[other].range.overlaps(range))
          return false;
      return std::ranges::none_of(loop.cells,
                                  [&](const abi::Cell &cell) {
                                    return call.rangeOf(cell).overlaps(range);
                                  }) &&
             (range.empty() || seen.ranges[index].contains(range) ||
              memory.isAlive(range));
    };
    return !visitsAll && std::ranges::all_of(doubtful, suits);
  }

  bool survey() {
    std::vector<Range> known;
    known.reserve(loop.accesses.size);
    for (const AccessFootprint &access : footprint.accesses)
      known.push_back(access.range);
    for (const abi::U32 index : doubtful)
      known[index] = known[index].intersect(safe[loop.accesses[index].root]);
    auto seen = memory.surveyor->findExtents(known, hasDoubts());
    if (!seen || mayWriteRows(*seen))
      return false;
    footprint.rows = std::move(seen->rows);
    for (const Row &row : footprint.rows)
      footprint.rowBits |= row.pointer;
    footprint.isWide = mayUseWide(*seen);
    if (footprint.isWide)
      seen->ranges = std::move(seen->wide);
    visitsAll = false;
    for (const abi::U32 index : footprint.isWide ? doubtful : inexact) {
      Range &range = footprint.accesses[index].range,
            &object = safe[loop.accesses[index].root];
      range = range.intersect(seen->ranges[index]);
      object = object.hull(seen->ranges[index]);
    }
    noteInspection();
    hasStrayed = mayStray();
    return true;
  }

  void replay(const Box &all) {
    // A scan's totals can be found only from the first iteration on.
    visitsAll |= loop.hasScan;
    if (visitsAll)
      return;
    Wide budget = maxCount;
    splits = 0;
    if (inspectCorners(all))
      cover(all, budget);
    else
      inspectUntilCovered(all);
  }

  void findExtents() {
    for (abi::U32 index = 0; index < loop.accesses.size; ++index)
      bound(index);
    // Nobody has said of a follower that its iterations keep apart.
    mayAliasIndices =
        loop.isFollower || (!loop.isTrusted && writesAmongIndices());
    for (abi::U32 root = 0; root < loop.roots.size; ++root) {
      Range object = memory.objectAt(call.rootAddress(root));
      if (const abi::U32 size = loop.roots[root].sizeValue; size != abi::none)
        object = object.hull({call.rootAddress(root),
                              call.rootAddress(root) + call.values[size]});
      safe[root] = safe[root].hull(object);
      certain[root] = certain[root].hull(object);
    }

    const Box all = call.box();
    for (const abi::U32 index : inexact) {
      const Range range = footprint.accesses[index].range;
      if (safe[loop.accesses[index].root].contains(range))
        continue;
      const abi::U32 root = loop.accesses[index].root;
      if (!memory.objectAt(call.rootAddress(root)).empty() ||
          usesSmallTable(index)) {
        footprint.accesses[index].range = range.intersect(safe[root]);
        continue;
      }
      if (memory.isAlive(range))
        footprint.dependsOnData = true;
      else
        doubtful.push_back(index);
    }
    if (!visitsAll)
      solveClosedForms();
    if (memory.isReadInPlace && omitReads())
      return;
    if (visitsAll && memory.surveyor)
      survey();
    else if (!visitsAll && !doubtful.empty() &&
             !(memory.surveyor && (sample(all) || survey())))
      replay(all);
    for (const abi::U32 index : doubtful)
      narrowToSafe(index);
    if (visitsAll || mayHideCell())
      inspectEverything(all);
  }

  /// Copying all of it costs less than finding out what is read or counted.
  bool usesSmallTable(abi::U32 index) const {
    constexpr std::uint64_t smallTable = 64 << 10;
    const abi::U32 root = loop.accesses[index].root,
                   size = loop.roots[root].sizeValue;
    return size != abi::none && call.values[size] <= smallTable &&
           std::ranges::all_of(loop.accesses, [&](const abi::Access &access) {
             return access.root != root ||
                    (access.mode == loop.accesses[index].mode &&
                     (access.mode == abi::Mode::Read ||
                      access.flags & abi::AlwaysAtomic));
           });
  }

  /// A window has all that is known to be used of its root.
  void openWindows() {
    if (!hasWindows(loop))
      return;
    constexpr std::uint64_t sign = std::uint64_t{1} << 63;
    std::vector<Range> windows = certain;
    for (abi::U32 index = 0; index < loop.accesses.size; ++index) {
      const abi::U32 root = loop.accesses[index].root;
      if (root == abi::none)
        continue;
      windows[root] = windows[root].hull(footprint.accesses[index].range);
      if (index >= memory.strays.size() || !memory.strays[index].least)
        continue;
      const Range stray{
          call.rootAddress(root) + (~memory.strays[index].least ^ sign),
          call.rootAddress(root) + (memory.strays[index].greatest ^ sign)};
      if (stray.empty() || stray.end >= sign)
        throw UnreadableMemory();
      windows[root] = windows[root].hull(stray);
    }
    for (abi::U32 index = 0; index < loop.accesses.size; ++index)
      if (loop.accesses[index].flags & abi::Windowed)
        footprint.accesses[index].range = windows[loop.accesses[index].root];
    hasStrayed = true;
  }

  /// Some of the extents may lie beyond the objects that the program has.
  void checkReadable() {
    footprint.mayReachTooFar = true;
    std::vector<Range> spans = certain;
    for (abi::U32 index = 0; index < loop.accesses.size; ++index)
      if (const abi::U32 root = loop.accesses[index].root; root != abi::none)
        spans[root] = spans[root].hull(footprint.accesses[index].range);
    for (abi::U32 root = 0; root < loop.roots.size; ++root)
      if (spans[root] == certain[root])
        spans[root] = {};
    for (const Row &row : footprint.rows)
      spans.push_back(row.range);
    for (const Range span : coalesce(std::move(spans))) {
      footprint.dependsOnData = true;
      if (!subtract({span}, memory.onDevice).empty() && !memory.isAlive(span) &&
          !isReadable(span))
        throw UnreadableMemory();
    }
  }

  void bound(abi::U32 index) {
    const abi::Access &access = loop.accesses[index];
    const Interval guard = call.bounds[access.guardNode];
    if (guard.isFalse())
      return;
    visitsAll |= access.root == abi::none;
    isSpeculative |= (access.flags & abi::Speculative) != 0;
    if (access.root == abi::none || access.flags & abi::Windowed)
      return;
    AccessFootprint &found = footprint.accesses[index];
    found.pattern = patternOf(call, access);
    found.range = found.pattern.has_value()
                      ? found.pattern->hull().value_or(Range{})
                      : Range{0, maxCount};
    found.exact = found.pattern && guard.isTrue();
    if (found.exact) {
      safe[access.root] = safe[access.root].hull(found.range);
      found.exact = !(access.flags & abi::Speculative);
      if (found.exact)
        certain[access.root] = certain[access.root].hull(found.range);
      return;
    }
    if (!(access.flags & abi::Inspected))
      throw Failure(
          concat("the index into ", access.name, " wraps around its type"));
    found.range =
        found.range.intersect(possibleRange(call, access, call.bounds));
    inexact.push_back(index);
  }

  /// Only if no check, and no kernel, depends on their extents.
  bool omitReads() {
    auto isOmissible = [&](abi::U32 index) {
      const abi::Access &access = loop.accesses[index];
      auto changesElement = [&](const abi::Access &other) {
        return other.mode != abi::Mode::Read &&
               (other.flags & (abi::Isolated | abi::IsolatedIfAtomic) ||
                (access.element && other.element == access.element));
      };
      return access.mode == abi::Mode::Read &&
             !(access.flags & abi::Isolated) &&
             std::ranges::none_of(loop.accesses, changesElement) &&
             !asksExtentOf(loop, access.root) &&
             call.rootAddress(access.root) >= 4096 &&
             !footprint.accesses[index].pattern;
    };
    // Under another name, they might reach what the loop writes.
    const bool needsCheck =
        !loop.isTrusted &&
        std::ranges::any_of(loop.accesses, [](const abi::Access &access) {
          return access.mode != abi::Mode::Read;
        });
    if (needsCheck || visitsAll || doubtful.empty() || loop.traps.size ||
        isSpeculative || !std::ranges::all_of(doubtful, isOmissible) ||
        !runsOnCpuWithout(loop, abi::Query::Disjoint) ||
        std::ranges::any_of(loop.cells, [](const abi::Cell &cell) {
          return cell.mode != abi::Mode::Read;
        }))
      return false;
    // Tuned kernels need the extents, which computed indices mostly give away.
    if (!hasIndexLoads()) {
      inspectCorners(call.box());
      if (isCovered(call.bounds))
        return false;
    }
    for (const abi::U32 index : doubtful) {
      const std::uint64_t root = call.rootAddress(loop.accesses[index].root);
      footprint.accesses[index] = {{root, root + 1}};
    }
    footprint.dependsOnData = false;
    return footprint.omitsReads = true;
  }

  bool isCovered(const Bounds &bounds) const {
    return std::ranges::all_of(doubtful, [&](abi::U32 index) {
      const abi::Access &access = loop.accesses[index];
      return safe[access.root].contains(
          possibleRange(call, access, bounds)
              .intersect(footprint.accesses[index].range));
    });
  }

  bool hasIndexLoads() const {
    return std::ranges::any_of(loop.accesses, [](const abi::Access &access) {
      return access.flags & abi::Steers;
    });
  }

  void noteInspection() {
    footprint.usedInspector = true;
    footprint.dependsOnData |= hasIndexLoads();
  }

  const abi::Access *findIndicesOnDevice() const {
    for (const abi::Access &access : loop.accesses)
      if (access.flags & (abi::Steers | abi::Replayed) &&
          access.root != abi::none &&
          overlapsAny(memory.onDevice, {call.rootAddress(access.root),
                                        call.rootAddress(access.root) + 1}))
        return &access;
    return nullptr;
  }

  Inspector &inspector() {
    if (const abi::Access *indices = findIndicesOnDevice())
      throw Failure(concat("the host would have to read ", indices->name,
                           " to find its addresses"));
    noteInspection();
    return lazyInspector ? *lazyInspector
                         : lazyInspector.emplace(call, memory, mayAliasIndices);
  }

  void inspect(const Box &box) {
    inspector().run(box);
    for (const abi::U32 index : inexact) {
      Range &range = safe[loop.accesses[index].root];
      range = range.hull(inspector().seen(index));
    }
  }

  /// The first and last iterations usually touch the ends of each array. False
  /// if even they have no bounds, so that the data decides the addresses.
  bool inspectCorners(const Box &all) {
    bool haveBounds = false;
    for (const bool last : {false, true}) {
      if (isCovered(call.bounds))
        return true;
      Box corner = all;
      for (Interval &counter : corner)
        counter.low = counter.high = last ? counter.high : counter.low;
      inspect(corner);
      haveBounds |= isCovered(Bounds(loop, call.values, corner));
    }
    return haveBounds;
  }

  /// The data may soon reach both ends of its possible range, as bytes do.
  void inspectUntilCovered(const Box &all) {
    inParts(all, [&](const Box &part) {
      if (isCovered(call.bounds))
        return false;
      inspect(part);
      return true;
    });
  }

  /// False if that takes more iterations than the budget has left.
  bool cover(const Box &box, Wide &budget) {
    if (isCovered(Bounds(loop, call.values, box)))
      return true;
    Wide iterations = 1;
    for (const Interval counter : box)
      iterations *= counter.high - counter.low + 1;
    if (iterations <= leafIterations || ++splits > maxSplits) {
      budget -= iterations;
      if (budget >= 0)
        inspect(box);
      return budget >= 0;
    }

    Box lower = box, upper = box;
    const auto axis =
        std::ranges::find_if_not(box, &Interval::isPoint) - box.begin();
    lower[axis].high = box[axis].low + (box[axis].high - box[axis].low) / 2;
    upper[axis].low = lower[axis].high + 1;
    return cover(lower, budget) && cover(upper, budget);
  }

  /// A range that is only an estimate must not make a neighbouring scalar, such
  /// as a struct's next field, look like part of the array.
  bool mayHideCell() const {
    for (const abi::U32 index : inexact)
      for (const abi::Cell &cell : loop.cells)
        if ((cell.mode != abi::Mode::Read ||
             loop.accesses[index].mode != abi::Mode::Read) &&
            cell.root != loop.accesses[index].root &&
            call.rangeOf(cell).overlaps(footprint.accesses[index].range))
          return true;
    return false;
  }

  void inspectEverything(const Box &all) {
    footprint.isWide = false;
    inspector().run(all);
    for (const abi::U32 index : inexact)
      footprint.accesses[index].range = inspector().seen(index);
    footprint.rows = inspector().takeRows();
    footprint.rowBits = inspector().rowBits;
  }

  const LoopCall &call;
  const HostMemory &memory;
  const abi::Loop &loop;
  Footprint footprint;
  /// For each root, addresses known to lie inside its object.
  std::vector<Range> safe;
  /// Those of them that rest on no speculation.
  std::vector<Range> certain;
  bool isSpeculative = false, mayAliasIndices = false, hasStrayed = false;
  std::vector<abi::U32> inexact;
  /// Those of them that may reach beyond what is safe to copy.
  std::vector<abi::U32> doubtful;
  /// Only a visit to every iteration, or a survey, finds rows.
  bool visitsAll = false;
  std::optional<Inspector> lazyInspector;
  int splits = 0;
};

} // namespace

std::vector<Range> Footprint::rangesOf(abi::U32 access) const {
  std::vector<Range> ranges{accesses[access].range};
  for (const Row &row : rows)
    if (row.access == access)
      ranges.push_back(row.range);
  return coalesce(std::move(ranges));
}

Footprint findFootprint(const LoopCall &call, const HostMemory &memory) {
  return FootprintFinder(call, memory).run();
}

std::vector<Range> denseWrites(const LoopCall &call,
                               const Footprint &footprint) {
  std::vector<StridedAccess> writes;
  for (abi::U32 index = 0; index < call.loop.accesses.size; ++index) {
    const AccessFootprint &found = footprint.accesses[index];
    if (found.exact && found.pattern &&
        call.loop.accesses[index].mode != abi::Mode::Read)
      writes.push_back(*found.pattern);
  }
  // Stores to the adjacent fields of a struct act as one wide store.
  std::ranges::sort(writes, {}, &StridedAccess::base);
  std::vector<Range> dense;
  for (auto write = writes.begin(); write != writes.end(); ++write) {
    for (auto next = write + 1; next != writes.end(); ++next)
      if (next->axes == write->axes && next->base <= write->base + write->width)
        write->width = std::max(
            write->width,
            static_cast<std::uint32_t>(next->base - write->base) + next->width);
    if (write->isDense())
      dense.push_back(write->hull().value_or(Range{}));
  }
  return coalesce(std::move(dense));
}

} // namespace tornado
