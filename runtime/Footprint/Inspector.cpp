#include "Footprint/Inspector.h"

#include <cstring>
#include <deque>
#include <limits>

namespace tornado {

static constexpr std::uint64_t pageSize = 4096;

Inspector::Inspector(const LoopCall &call, const HostMemory &memory,
                     bool isWary)
    : abi::Inspection(), call(call), memory(memory),
      extremes(call.loop.accesses.size, {std::numeric_limits<abi::I64>::max(),
                                         std::numeric_limits<abi::I64>::min()}),
      lastRow(call.loop.accesses.size, SIZE_MAX) {
  for (const abi::Access &access : call.loop.accesses)
    isOnlyRead.push_back(
        std::ranges::none_of(call.loop.accesses, [&](const abi::Access &other) {
          return other.mode != abi::Mode::Read && other.root == abi::none &&
                 other.view == access.view;
        }));
  offsets = reinterpret_cast<abi::I64(*)[2]>(extremes.data());
  noteRow = [](abi::Inspection *self, abi::U32 access, abi::U64 slot,
               abi::U64 pointer, abi::I64 first, abi::I64 last) {
    static_cast<Inspector *>(self)->addRow(access, slot, pointer, first, last);
  };
  save = [](abi::Inspection *self, abi::U64 address, abi::U32 width) {
    static_cast<Inspector *>(self)->memory.beforeStore(
        {address, address + width});
    SavedBytes saved{address, width, {}};
    std::memcpy(saved.bytes.data(), hostPointer(address), width);
    static_cast<Inspector *>(self)->undoLog.push_back(saved);
  };
  restore = [](abi::Inspection *self) {
    static_cast<Inspector *>(self)->undoStores();
  };
  canRead = [](abi::Inspection *self, abi::U64 address, abi::U32 width) {
    auto &pages = static_cast<Inspector *>(self)->readablePages;
    const std::uint64_t page = address / pageSize;
    std::uint64_t &known = pages[page % pages.size()];
    if (known != page + 1 && !tornado_readable(address, width))
      return false;
    known = page + 1;
    return true;
  };
  doubts =
      isWary || steersByOwnWrites(call.loop) ||
      std::ranges::any_of(call.loop.accesses, [](const abi::Access &access) {
        return access.flags & abi::Speculative && access.flags & abi::Steers;
      });
}

void Inspector::runOnce(const Box &box) {
  std::vector<abi::I64> begin, end;
  std::uint64_t iterations = 1;
  for (const Interval counter : box) {
    begin.push_back(counter.low);
    end.push_back(counter.high + 1);
    iterations *= end.back() - begin.back();
  }
  replayed += iterations;
  memory.beforeInspector(reinterpret_cast<const void *>(call.loop.inspect));
  if (call.loop.inspect(call.values, begin.data(), end.data(), this))
    return;
  undoStores();
  throw UnreadableMemory();
}

/// A trap, a running total or a store ties an iteration to those before it.
void Inspector::runInParts(const Box &box) {
  const abi::Loop &loop = call.loop;
  Wide work = call.work() / call.iterations;
  for (const Interval counter : box)
    work *= counter.high - counter.low + 1;
  const std::int64_t count = box[0].high - box[0].low + 1;
  const bool isOrdered =
      count == 1 || loop.hasScan || loop.traps.size || !rowIndices.empty() ||
      std::ranges::any_of(loop.accesses, [](const abi::Access &access) {
        return access.flags & abi::Replayed;
      });
  const std::int64_t threads =
      isOrdered ? 1 : std::min<std::int64_t>(count, memory.threadsFor(work));
  if (threads == 1)
    return runOnce(box);

  const HostMemory current;
  std::deque<Inspector> parts;
  std::vector<std::future<void>> runs;
  for (std::int64_t index = 0; index < threads; ++index) {
    Box own = box;
    own[0].low = box[0].low + Wide(count) * index / threads;
    own[0].high = box[0].low + Wide(count) * (index + 1) / threads - 1;
    Inspector &part = parts.emplace_back(call, current, doubts);
    part.nudges = nudges;
    runs.push_back(memory.startThread([&part, own] { part.runOnce(own); }));
  }
  for (std::future<void> &run : runs)
    run.get();
  for (const Inspector &part : parts)
    absorb(part);
}

void Inspector::absorb(const Inspector &later) {
  for (std::size_t access = 0; access < extremes.size(); ++access)
    extremes[access] = {
        std::min(extremes[access][0], later.extremes[access][0]),
        std::max(extremes[access][1], later.extremes[access][1])};
  rows.insert(rows.end(), later.rows.begin(), later.rows.end());
  rowBits |= later.rowBits;
  replayed += later.replayed;
}

void Inspector::runEnds(Box box, std::size_t dimension) {
  if (dimension == box.size())
    return runInParts(box);
  const Interval all = box[dimension];
  if (dimension >= 32 || !(call.loop.evenDimensions >> dimension & 1) ||
      all.high - all.low < 8)
    return runEnds(std::move(box), dimension + 1);
  rowIndices.resize(call.loop.accesses.size);
  for (const std::int64_t end : {all.low, all.high}) {
    box[dimension] = {end, end};
    runEnds(box, dimension + 1);
  }
}

void Inspector::run(const Box &box) {
  rows.clear();
  std::ranges::fill(lastRow, SIZE_MAX);
  rowIndices.clear();
  runEnds(box);
  if (call.loop.inexactCalls == 0)
    return;
  // All calls up, all down, and then up and down by turns.
  constexpr std::array<abi::U32, 4> patterns{0x55555555, 0xaaaaaaaa, 0x99999999,
                                             0x66666666};
  const auto nominal = extremes;
  const bool hadDoubts = std::exchange(doubts, true);
  for (const abi::U32 pattern :
       std::span(patterns).first(call.loop.inexactCalls > 1 ? 4 : 2)) {
    nudges = pattern;
    runEnds(box);
  }
  nudges = 0;
  doubts = hadDoubts;
  hasStrayed |= extremes != nominal || !rows.empty();
}

void Inspector::visitEach(const Box &box, const Visitor &each) {
  visitor = &each;
  rowIndices.clear();
  visit = [](abi::Inspection *self, abi::U32 access, abi::U64 address,
             abi::U64 iteration) {
    (*static_cast<Inspector *>(self)->visitor)(access, address, iteration);
  };
  runOnce(box);
  visit = nullptr;
  visitor = nullptr;
  rows.clear();
}

Range Inspector::seen(abi::U32 access) const {
  const auto [low, high] = extremes[access];
  if (low > high)
    return {};
  const abi::Access &described = call.loop.accesses[access];
  const std::uint64_t root = call.rootAddress(described.root);
  return {root + low, root + high + described.width};
}

void Inspector::addRow(abi::U32 access, std::uint64_t slot,
                       std::uint64_t pointer, std::int64_t first,
                       std::int64_t last) {
  const Range range{pointer + std::min(first, last),
                    pointer + std::max(first, last) +
                        call.loop.accesses[access].width};
  rowBits |= pointer;
  // What lies between a row's two ends is used too, so they must meet here.
  if (!rowIndices.empty()) {
    const std::uint64_t key = slot ? slot : pointer;
    for (auto [next, end] = rowIndices[access].equal_range(key); next != end;
         ++next)
      if (Row &row = rows[next->second];
          row.pointer == pointer && row.slot == slot) {
        row.range = row.range.hull(range);
        return;
      }
    rowIndices[access].emplace(key, rows.size());
  } else if (Row *row = lastRow[access] < rows.size() ? &rows[lastRow[access]]
                                                      : nullptr) {
    const bool isSame = row->pointer == pointer &&
                        row->lastPointer == pointer && row->slot == slot;
    const bool follows = isOnlyRead[access] && pointer >= row->lastPointer &&
                         pointer <= range.end &&
                         range.begin <= row->range.end &&
                         row->range.begin <= range.end;
    if (isSame || follows) {
      row->range = row->range.hull(range);
      row->lastPointer = pointer;
      return;
    }
  }
  lastRow[access] = rows.size();
  rows.push_back({access, pointer, range, slot});
  if (rows.size() >= rowsToMerge && rowIndices.empty())
    mergeRows();
}

/// Iterations that walk one tree meet the same rows again and again.
void Inspector::mergeRows() {
  auto key = [](const Row &row) {
    return std::tie(row.access, row.pointer, row.lastPointer, row.slot);
  };
  std::ranges::sort(rows, {}, key);
  auto last = rows.begin();
  for (const Row &row : rows)
    if (key(row) == key(*last))
      last->range = last->range.hull(row.range);
    else
      *++last = row;
  rows.erase(last + 1, rows.end());
  rowsToMerge = std::max<std::size_t>(4 * rows.size(), 1 << 16);
  std::ranges::fill(lastRow, SIZE_MAX);
}

void Inspector::undoStores() {
  for (; !undoLog.empty(); undoLog.pop_back())
    std::memcpy(hostPointer(undoLog.back().address),
                undoLog.back().bytes.data(), undoLog.back().width);
}

bool steersByOwnWrites(const abi::Loop &loop) {
  return !loop.isTrusted &&
         std::ranges::any_of(loop.accesses, [&](const abi::Access &load) {
           return load.flags & abi::Steers &&
                  std::ranges::any_of(
                      loop.accesses, [&](const abi::Access &write) {
                        return write.mode != abi::Mode::Read &&
                               !(write.flags & load.flags & abi::Linear) &&
                               write.root == load.root &&
                               write.view == load.view;
                      });
         });
}

bool isReadable(Range range) {
  // The test is of the first and the last byte.
  for (std::uint64_t at = range.begin; at < range.end;
       at = at / pageSize * pageSize + 2 * pageSize)
    if (!tornado_readable(at, std::min(pageSize + 1, range.end - at)))
      return false;
  return range.empty() || tornado_readable(range.end - 1, 1);
}

void inParts(const Box &all, const std::function<bool(const Box &)> &action) {
  Box part = all;
  for (Wide size = 64; part[0].low <= all[0].high; size *= 2) {
    part[0].high = static_cast<std::int64_t>(
        std::min<Wide>(part[0].low + size - 1, all[0].high));
    if (!action(part))
      return;
    part[0].low = part[0].high + 1;
  }
}

} // namespace tornado
