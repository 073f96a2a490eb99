// The rows that a loop's surveys have found so far.

#ifndef TORNADO_RUNTIME_LAUNCH_SURVEYEDROWS_H
#define TORNADO_RUNTIME_LAUNCH_SURVEYEDROWS_H

#include "Footprint/Footprint.h"
#include "Residency/CopyTable.h"

#include <map>

namespace tornado {

class SurveyedRows {
public:
  /// Starts from those of an earlier launch that the device still has.
  void recall(const std::vector<Row> &earlier, const CopyTable &table);
  void add(std::uint64_t pointer, Range range);
  /// Returns how many there were. With `doubts`, it throws UnreadableMemory
  /// for one that cannot be read.
  std::size_t add(std::span<const abi::MissedRow> missed, bool doubts);

  std::size_t size() const { return rows.size(); }
  /// By pointer.
  std::vector<Range> ranges() const;
  std::vector<Row> list(const abi::Loop &loop) const;

  /// The hash table of abi::KnownRow. The rows' device copies are joined.
  std::vector<abi::U64> tabulate(const CopyTable &table) const;

private:
  std::map<std::uint64_t, Range> rows;
  /// Such a row may have been part of another object.
  bool hasRecalled = false;
};

} // namespace tornado

#endif // TORNADO_RUNTIME_LAUNCH_SURVEYEDROWS_H
