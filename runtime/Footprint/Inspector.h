#ifndef TORNADO_RUNTIME_FOOTPRINT_INSPECTOR_H
#define TORNADO_RUNTIME_FOOTPRINT_INSPECTOR_H

#include "Footprint/Footprint.h"

#include <array>
#include <unordered_map>

namespace tornado {

/// Runs a loop's address arithmetic on the host and collects what it touches.
class Inspector : private abi::Inspection {
public:
  Inspector(const LoopCall &call, const HostMemory &memory);

  /// Stops the program if one of these iterations reaches a trap, and throws
  /// Failure if two claim one element.
  void run(const Box &box);

  /// What an access with a root has touched so far.
  Range seen(abi::U32 access) const;

  std::vector<Row> takeRows() { return std::move(rows); }

private:
  struct SavedBytes {
    std::uint64_t address;
    abi::U32 width;
    std::array<std::byte, 8> bytes;
  };

  void addRow(abi::U32 access, std::uint64_t pointer, std::int64_t offset);
  void undoStores();

  const LoopCall &call;
  const HostMemory &memory;
  std::vector<std::array<abi::I64, 2>> extremes;
  std::vector<Row> rows;
  /// For each access, the index of the row that it touched last.
  std::vector<std::size_t> lastRow;
  std::vector<SavedBytes> undoLog;
  /// The iteration that claimed each address.
  std::unordered_map<std::uint64_t, std::uint64_t> owners;
  std::uint64_t iteration = 0;
  const abi::Access *contested = nullptr;
};

} // namespace tornado

#endif // TORNADO_RUNTIME_FOOTPRINT_INSPECTOR_H
