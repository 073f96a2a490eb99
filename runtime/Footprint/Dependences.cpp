#include "Footprint/Dependences.h"

#include "Footprint/Contenders.h"
#include "Support/Failure.h"

#include <tuple>

namespace tornado {
namespace {

using abi::Mode;

const char *verb(Mode mode) { return mode == Mode::Read ? "reads" : "writes"; }

class DependenceChecker {
public:
  DependenceChecker(const LoopCall &call, const Footprint &footprint)
      : call(call), loop(call.loop), footprint(footprint) {}

  Sharing run() const {
    for (const abi::Cell &cell : loop.cells)
      checkCell(cell);
    if (footprint.usedInspector)
      checkIndexLoads();
    Sharing sharing = Sharing::Exclusive;
    for (abi::U32 a = 0; a < loop.accesses.size; ++a) {
      if (loop.accesses[a].mode == Mode::Read)
        continue;
      for (abi::U32 b = 0; b < loop.accesses.size; ++b)
        if ((b >= a || loop.accesses[b].mode == Mode::Read) &&
            checkPair(a, b) == Sharing::Shared)
          sharing = Sharing::Shared;
    }
    for (abi::U32 index = 0; index < loop.accesses.size; ++index)
      if (const abi::U32 flags = loop.accesses[index].flags;
          flags & abi::Isolated ||
          (flags & abi::IsolatedIfAtomic &&
           (flags & abi::AlwaysAtomic || sharing == Sharing::Shared)))
        checkIsolated(index);
    return sharing;
  }

private:
  /// The stub's copy of a cell is right only if nothing else in the loop
  /// reaches the same bytes.
  void checkCell(const abi::Cell &cell) const {
    const Range range = call.rangeOf(cell);
    auto check = [&](const auto &other, bool overlaps) {
      if (overlaps && (cell.mode != Mode::Read || other.mode != Mode::Read))
        throw NotParallel(
            concat(cell.name, " and ", other.name,
                   " are the same memory, and the loop changes it"));
    };
    for (const abi::Cell &other : loop.cells)
      if (&other != &cell &&
          !(commute(cell, other) && range == call.rangeOf(other)))
        check(other, range.overlaps(call.rangeOf(other)));
    for (const Row &row : footprint.rows)
      check(loop.accesses[row.access], range.overlaps(row.range));
    const StridedAccess single{
        static_cast<std::int64_t>(range.begin), cell.width, {}};
    for (abi::U32 index = 0; index < loop.accesses.size; ++index) {
      const AccessFootprint &found = footprint.accesses[index];
      if (range.overlaps(found.range) &&
          cell.root != loop.accesses[index].root &&
          !commute(cell, loop.accesses[index]))
        check(loop.accesses[index],
              !found.pattern || findCollision(*found.pattern, single, {},
                                              anyPair) != Verdict::No);
    }
  }

  void checkIsolated(abi::U32 index) const {
    const abi::Access &access = loop.accesses[index];
    for (abi::U32 second = 0; second < loop.accesses.size; ++second)
      if (const abi::Access &other = loop.accesses[second];
          second != index &&
          (other.root != access.root || other.root == abi::none) &&
          (access.mode != Mode::Read || other.mode != Mode::Read) &&
          !commute(access, other) &&
          mayMeet(call, footprint, index, second, {}))
        throw NotParallel(
            concat(access.name, " and ", other.name,
                   " are the same memory, and the loop changes it"));
  }

  /// The inspector replays a write before a read through the same root, or
  /// through rows, but cannot know of one under another name.
  bool missesWrite(abi::U32 written, abi::U32 read) const {
    const abi::Access &write = loop.accesses[written],
                      &indexLoad = loop.accesses[read];
    return indexLoad.flags & abi::Steers && write.root != indexLoad.root &&
           (read >= written || write.flags & indexLoad.flags & abi::Repeats) &&
           mayMeet(call, footprint, written, read, {});
  }

  /// The inspector's answer is right only if it saw the indices that the loop
  /// will see.
  void checkIndexLoads() const {
    for (abi::U32 write = 0; write < loop.accesses.size; ++write)
      for (abi::U32 read = 0; loop.accesses[write].flags & abi::Unreplayed &&
                              read < loop.accesses.size;
           ++read)
        if (missesWrite(write, read))
          throw NotParallel(
              concat("the loop writes ", loop.accesses[write].name,
                     ", and reads its indices or conditions from the "
                     "same memory under another name"));
  }

  bool surelyRuns(abi::U32 access, const Point &point) const {
    if (footprint.accesses[access].exact)
      return true;
    Box box;
    for (const std::int64_t counter : point)
      box.push_back({counter, counter});
    return Bounds(loop, call.values, box)[loop.accesses[access].guardNode]
        .isTrue();
  }

  bool storeSameValue(const abi::Access &store, const Point &first,
                      const Point &second) const {
    for (std::size_t counter = 0; counter < first.size(); ++counter)
      if (first[counter] != second[counter] &&
          (counter >= 64 || (store.variesWith >> counter & 1)))
        return false;
    return true;
  }

  std::string describe(const Point &point) const {
    std::string text;
    for (abi::U32 dimension = 0; dimension < loop.dimensions; ++dimension)
      text += concat(dimension ? ", " : "", point[dimension]);
    return loop.dimensions == 1 ? text : "(" + text + ")";
  }

  Sharing checkPair(abi::U32 a, abi::U32 b) const {
    const abi::Access &write = loop.accesses[a], &other = loop.accesses[b];
    const bool updates = write.mode == Mode::Update && commute(write, other);
    if (write.flags & other.flags &
        (abi::Private | (updates ? abi::AlwaysAtomic : 0)))
      return Sharing::Exclusive;
    const AccessFootprint &p = footprint.accesses[a],
                          &q = footprint.accesses[b];
    const bool throughRow = write.root == abi::none || other.root == abi::none;
    if (!throughRow && !p.range.overlaps(q.range))
      return Sharing::Exclusive;
    if (loop.isFused && (!p.pattern || !q.pattern ||
                         findCollision(*p.pattern, *q.pattern, call.counts,
                                       anyPair) != Verdict::No))
      throw NotParallel(
          "one loop may need another's results from other iterations");
    if (!p.pattern || !q.pattern)
      return updates ? Sharing::Shared : Sharing::Exclusive;
    if (commute(write, other))
      return updates && findCollision(*p.pattern, *q.pattern, call.counts,
                                      anyPair) != Verdict::No
                 ? Sharing::Shared
                 : Sharing::Exclusive;
    if (write.root == other.root && isProved(call, other))
      return Sharing::Exclusive;

    findCollision(*p.pattern, *q.pattern, call.counts,
                  [&](const Point &first, const Point &second) {
                    if ((a == b && storeSameValue(write, first, second)) ||
                        !surelyRuns(a, first) || !surelyRuns(b, second))
                      return false;
                    throw NotParallel(concat(
                        "iteration ", describe(second), " ", verb(other.mode),
                        " the element of ", other.name, " that iteration ",
                        describe(first), " writes through ", write.name));
                  });
    return Sharing::Exclusive;
  }

  const LoopCall &call;
  const abi::Loop &loop;
  const Footprint &footprint;
};

/// Bytes, and the pointer by which they are reached.
struct Touched {
  enum class Kind : std::uint8_t { Root, Slot, Computed };
  using Base = std::tuple<Kind, std::uint64_t, abi::U32>;

  Range range;
  Base base;
  bool isWritten;
};

/// How far some ranges reach: in all, and without those of any one base.
class Frontier {
public:
  std::uint64_t endWithout(const Touched::Base &base) const {
    return base == leader ? otherEnd : end;
  }

  void add(const Touched &touched) {
    if (touched.range.end > end) {
      otherEnd = endWithout(touched.base);
      leader = touched.base;
      end = touched.range.end;
    } else if (touched.base != leader) {
      otherEnd = std::max(otherEnd, touched.range.end);
    }
  }

private:
  Touched::Base leader;
  std::uint64_t end = 0, otherEnd = 0;
};

/// As in `scale(a, a)`: each element is read just for the one store to it.
bool isReadForOwnStore(const LoopCall &call, const Footprint &footprint,
                       abi::U32 read) {
  const abi::U32 store = call.loop.accesses[read].soleUse;
  const AccessFootprint &found = footprint.accesses[read];
  if (store == abi::none || !found.pattern ||
      found.pattern != footprint.accesses[store].pattern ||
      !found.pattern->visitsOnce())
    return false;
  auto isOtherWrite = [&](abi::U32 access, Range range) {
    return access != store && call.loop.accesses[access].mode != Mode::Read &&
           range.overlaps(found.range);
  };
  for (abi::U32 index = 0; index < call.loop.accesses.size; ++index)
    if (isOtherWrite(index, footprint.accesses[index].range))
      return false;
  return std::ranges::none_of(footprint.rows, [&](const Row &row) {
    return isOtherWrite(row.access, row.range);
  });
}

std::vector<Touched> listTouched(const LoopCall &call,
                                 const Footprint &footprint) {
  using enum Touched::Kind;
  const abi::Table<abi::Access> &accesses = call.loop.accesses;
  std::vector<Touched> all;
  auto add = [&](abi::U32 access, Range range, Touched::Base base) {
    if (!range.empty())
      all.push_back({range, base, accesses[access].mode != Mode::Read});
  };
  for (abi::U32 index = 0; index < accesses.size; ++index)
    if (!isReadForOwnStore(call, footprint, index))
      add(index, footprint.accesses[index].range,
          {Root, accesses[index].root, 0});
  for (const Row &row : footprint.rows)
    add(row.access, row.range,
        row.slot ? Touched::Base{Slot, row.slot, accesses[row.access].view}
                 : Touched::Base{Computed, all.size(), 0});
  return all;
}

bool areDisjoint(std::vector<Touched> all) {
  std::ranges::sort(all, {},
                    [](const Touched &each) { return each.range.begin; });
  Frontier touched, written;
  for (const Touched &next : all) {
    if ((next.isWritten ? touched : written).endWithout(next.base) >
        next.range.begin)
      return false;
    touched.add(next);
    if (next.isWritten)
      written.add(next);
  }
  return true;
}

} // namespace

bool areBasesDisjoint(const LoopCall &call, const Footprint &footprint) {
  return !footprint.omitsReads && areDisjoint(listTouched(call, footprint));
}

bool areBasesDisjointInPlace(const LoopCall &call, const Footprint &footprint,
                             abi::U32 root) {
  std::vector<abi::U32> others;
  for (abi::U32 other = 0; other < call.loop.roots.size; ++other)
    if (other != root && call.rootAddress(other) == call.rootAddress(root))
      others.push_back(other);
  if (footprint.omitsReads || others.size() != 1)
    return false;
  std::vector<Touched> all = listTouched(call, footprint);
  for (Touched &each : all)
    if (each.base == Touched::Base{Touched::Kind::Root, root, 0})
      each.base = {Touched::Kind::Root, others[0], 0};
  return areDisjoint(std::move(all));
}

bool areIterationsApart(const LoopCall &call, const Footprint &footprint) {
  const abi::Table<abi::Access> &accesses = call.loop.accesses;
  auto mayCollide = [&](abi::U32 write, abi::U32 other) {
    const AccessFootprint &p = footprint.accesses[write],
                          &q = footprint.accesses[other];
    if (commute(accesses[write], accesses[other]))
      return false;
    if (accesses[write].root == abi::none ||
        accesses[other].root == abi::none ||
        (footprint.omitsReads && !q.pattern))
      return true;
    return p.range.overlaps(q.range) &&
           (!p.pattern || !q.pattern ||
            findCollision(*p.pattern, *q.pattern, call.counts, anyPair) !=
                Verdict::No);
  };
  for (abi::U32 write = 0; write < accesses.size; ++write)
    for (abi::U32 other = 0;
         accesses[write].mode != Mode::Read && other < accesses.size; ++other)
      if (mayCollide(write, other))
        return false;
  return true;
}

Sharing checkDependences(const LoopCall &call, const Footprint &footprint) {
  return DependenceChecker(call, footprint).run();
}

} // namespace tornado
