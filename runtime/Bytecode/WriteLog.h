// Which bytes loops have written on a device, so that a write-back stores only
// those. Another thread, process or transfer may be using the rest.
//
// A byte is known to be written because its range was written whole, because it
// lies in a strided range, or because it differs from its *baseline*: a copy on
// the host of what the device had before. A byte that a loop surely accessed is
// *exclusive*, since nobody else may write it until the thread synchronises,
// which ends its stay on the device. There the host's own byte is the baseline.
//
// Entries count only for bytes that some device has. `appendUpload` clears
// them when a byte goes to a device again.

#ifndef TORNADO_RUNTIME_BYTECODE_WRITELOG_H
#define TORNADO_RUNTIME_BYTECODE_WRITELOG_H

#include "Bytecode/Bytecode.h"
#include "Support/RangeSet.h"

#include <map>

namespace tornado {

/// What one launch writes. The lists of ranges are coalesced.
struct Writes {
  /// Every byte is written.
  std::vector<Range> overwritten;
  std::vector<StridedRange> strided;
  /// Only the run shows which bytes are written.
  std::vector<Range> uncertain;
  /// Around those of the last two kinds that may write part of a word.
  std::vector<Range> narrow;
  /// Every byte is read.
  std::vector<Range> readWhole;
};

/// A range of the program's memory, and its place in a buffer of a Program.
struct Extent {
  std::uint64_t buffer;
  std::uint64_t offset;
  Range range;

  Extent part(Range inner) const {
    return {buffer, offset + (inner.begin - range.begin), inner};
  }
};

class WriteLog {
public:
  /// Call before a launch's uploads, so that they take the baselines it needs.
  void expect(const Writes &writes);
  /// Uploads bytes that no device has. Their baseline is the same snapshot.
  void appendUpload(Program &program, Opcode opcode, Extent extent);
  /// Likewise for several parts of the extent, in one copy that spoils the
  /// bytes between them on the device.
  void appendUploads(Program &program, Extent extent,
                     std::span<const Range> parts);
  /// Likewise for a column, which starts at that offset, and no other byte.
  void appendUpload(Program &program, std::uint64_t buffer,
                    std::uint64_t offset, Column column);
  /// Where a launch whose inputs are on the device still lacks a baseline.
  std::vector<Range> lackingBaselines(const Writes &writes) const;
  /// Takes those baselines from the device.
  void appendBaseline(Program &program, Extent extent);
  /// Enters a launch that had its baselines. Says whether anything changed.
  bool note(const Writes &writes);

  Selection select(Range range) const;
  /// Stores the written bytes in the host memory that starts at `host`.
  void appendWriteBack(Program &program, Extent extent,
                       std::uint64_t host) const;
  /// Likewise for several parts of the extent, in one copy, to their own
  /// places.
  void appendWriteBacks(Program &program, Extent extent,
                        std::span<const Range> parts) const;
  /// Likewise for parts of a column's runs.
  void appendWriteBacks(Program &program, std::uint64_t buffer,
                        std::uint64_t offset, Column column,
                        std::span<const Range> parts) const;
  void noteWriteBack(Range range);

  /// The device's bytes are to replace the host's, whoever changed which.
  void claim(Range range);
  /// The host may be edited while a device keeps the range. Uncertain writes
  /// can then not be told from edits, and so replace them.
  void distrust(Range range);
  /// A second device has taken a snapshot of its own.
  void dropBaseline(Range range) { current.remove(range); }
  void forget(Range range);
  /// Likewise, and frees the baselines.
  void discard(Range range);

private:
  struct Strided {
    StridedRange runs;
    /// The parts that have not been written back.
    RangeSet pending;
  };
  struct Block {
    Range range;
    std::shared_ptr<std::byte[]> bytes;
  };

  /// Notes an upload, and lists its pieces.
  void listUpload(Program &program, Range range, std::vector<Piece> &pieces);
  void select(Range range, Selection &selection) const;
  std::vector<Range> toCompare(const Writes &writes) const;
  bool isCovered(Range range) const;
  void track(Range range);
  std::vector<Selection::Compared> baselinesOf(Range range) const;
  void clearWrites(Range range);

  RangeSet whole, uncertain, narrow, exclusive;
  std::vector<Strided> strided;
  /// The bytes whose uploads take a baseline, and those that have one.
  RangeSet tracked, current;
  /// Room for the baselines, by the end of each block.
  std::map<std::uint64_t, Block> blocks;
};

} // namespace tornado

#endif // TORNADO_RUNTIME_BYTECODE_WRITELOG_H
