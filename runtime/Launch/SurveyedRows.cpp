#include "Launch/SurveyedRows.h"

#include "Footprint/Inspector.h"

#include <bit>

namespace tornado {

void SurveyedRows::recall(const std::vector<Row> &earlier,
                          const CopyTable &table) {
  for (const Row &row : earlier)
    if (const DeviceCopy *deviceCopy = table.find(row.range);
        deviceCopy && deviceCopy->valid.contains(row.range))
      add(row.pointer, row.range);
  hasRecalled = !rows.empty();
}

void SurveyedRows::add(std::uint64_t pointer, Range range) {
  Range &known = rows.try_emplace(rows.end(), pointer)->second;
  known = known.hull(range);
}

std::size_t SurveyedRows::add(std::span<const abi::MissedRow> missed,
                              bool doubts) {
  constexpr std::uint64_t sign = std::uint64_t{1} << 63;
  std::size_t count = 0;
  for (const auto &[key, least, greatest] : missed) {
    if (!key)
      continue;
    const std::uint64_t pointer = ~key;
    const Range range{pointer + (~least ^ sign), pointer + (greatest ^ sign)};
    const bool mayBeStale = hasRecalled && rows.contains(pointer);
    if (range.empty() || range.end >= sign)
      throw UnreadableMemory();
    add(pointer, range);
    if ((doubts || mayBeStale) && !isReadable(rows.at(pointer)))
      throw UnreadableMemory();
    ++count;
  }
  return count;
}

std::vector<Range> SurveyedRows::ranges() const {
  std::vector<Range> all;
  all.reserve(rows.size());
  for (const auto &[pointer, range] : rows)
    all.push_back(range);
  return all;
}

/// They count as read by an access that steers, if any does.
std::vector<Row> SurveyedRows::list(const abi::Loop &loop) const {
  const auto *access =
      std::ranges::max_element(loop.accesses, {}, [](const abi::Access &each) {
        return std::pair(each.root == abi::none, each.flags & abi::Steers);
      });
  std::vector<Row> all;
  all.reserve(rows.size());
  for (const auto &[pointer, range] : rows)
    all.push_back({static_cast<abi::U32>(access - loop.accesses.begin()),
                   pointer, range});
  return all;
}

std::vector<abi::U64> SurveyedRows::tabulate(const CopyTable &table) const {
  constexpr std::size_t words = sizeof(abi::KnownRow) / sizeof(abi::U64);
  const std::uint64_t size = std::bit_ceil(rows.size() + rows.size() / 2 + 1);
  std::vector<abi::U64> all(size * words);
  for (const auto &[pointer, range] : rows) {
    std::uint64_t place = ~pointer * abi::rowHashFactor >> 32;
    while (all[place % size * words])
      ++place;
    std::ranges::copy(std::array{~pointer, range.begin - pointer,
                                 range.end - pointer,
                                 table.find(range)->offsetOf(pointer)},
                      &all[place % size * words]);
  }
  return all;
}

} // namespace tornado
