#ifndef TORNADO_RUNTIME_FOOTPRINT_INSPECTOR_H
#define TORNADO_RUNTIME_FOOTPRINT_INSPECTOR_H

#include "Footprint/Footprint.h"
#include "Support/Failure.h"

#include <array>
#include <unordered_map>

namespace tornado {

struct UnreadableMemory : NotParallel {
  UnreadableMemory()
      : NotParallel(
            "iterations that the sequential loop skips, or ends before, "
            "would touch invalid memory") {}
};

/// Runs a loop's address arithmetic on the host and collects what it touches.
/// It throws UnreadableMemory where it cannot go on.
class Inspector : private abi::Inspection {
public:
  using Visitor = std::function<void(abi::U32 access, std::uint64_t address,
                                     std::uint64_t iteration)>;

  /// With `isWary`, it tests each load even if the loop gives no cause to.
  Inspector(const LoopCall &call, const HostMemory &memory, bool isWary);

  /// Also finds where a device may go if its maths functions round differently.
  void run(const Box &box);

  /// Reports each access in order, with iterations numbered from 0.
  void visitEach(const Box &box, const Visitor &each);

  /// What an access with a root has touched so far.
  Range seen(abi::U32 access) const;

  /// Whether it has seen addresses that the sequential loop may not reach.
  bool hasDoubts() const { return doubts || hasStrayed; }

  /// A trap only sets `doubts`, so one goes unseen in a run that starts with
  /// them, as those with nudges do.
  bool mayHaveTrapped() const {
    return call.loop.traps.size && (doubts || call.loop.inexactCalls);
  }

  std::vector<Row> takeRows() { return std::move(rows); }

  /// How many iterations it has run.
  std::uint64_t replayed = 0;
  /// See abi::Query::RowBits.
  std::uint64_t rowBits = 0;

private:
  struct SavedBytes {
    std::uint64_t address;
    abi::U32 width;
    std::array<std::byte, 8> bytes;
  };

  /// Only the ends of the even dimensions, from that one on.
  void runEnds(Box box, std::size_t dimension = 0);
  void runInParts(const Box &box);
  void runOnce(const Box &box);
  void absorb(const Inspector &later);
  void addRow(abi::U32 access, std::uint64_t slot, std::uint64_t pointer,
              std::int64_t first, std::int64_t last);
  void mergeRows();
  void undoStores();

  const LoopCall &call;
  const HostMemory &memory;
  std::vector<std::array<abi::I64, 2>> extremes;
  std::vector<Row> rows;
  std::size_t rowsToMerge = 1 << 22;
  /// For each access, the index of the row that it touched last.
  std::vector<std::size_t> lastRow;
  /// While iterations are left out: for each access, the indices of its rows by
  /// their slots or else their pointers.
  std::vector<std::unordered_multimap<std::uint64_t, std::size_t>> rowIndices;
  /// For each access, whether its rows may be joined.
  std::vector<char> isOnlyRead;
  std::vector<SavedBytes> undoLog;
  const Visitor *visitor = nullptr;
  /// Some of the pages that have been found readable, by their low bits.
  std::array<std::uint64_t, 1024> readablePages{};
  bool hasStrayed = false;
};

/// Whether the loop writes an array that it takes indices from. If its
/// iterations collide there, an inspector sees indices that the sequential loop
/// has replaced.
bool steersByOwnWrites(const abi::Loop &loop);

/// Whether all of a range can be read without a fault.
bool isReadable(Range range);

/// Cuts a box along its first dimension into parts that double in size, and
/// calls `action` on each in order for as long as it returns true.
void inParts(const Box &all, const std::function<bool(const Box &)> &action);

} // namespace tornado

#endif // TORNADO_RUNTIME_FOOTPRINT_INSPECTOR_H
