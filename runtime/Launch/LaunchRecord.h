#ifndef TORNADO_RUNTIME_LAUNCH_LAUNCHRECORD_H
#define TORNADO_RUNTIME_LAUNCH_LAUNCHRECORD_H

#include "Bytecode/Bytecode.h"
#include "Footprint/Footprint.h"
#include "Residency/CopyTable.h"

#include <map>

namespace tornado {

/// The host memory that a launch uses. The lists are coalesced.
struct MemoryUse : Writes {
  /// What is touched through each root.
  std::vector<Range> roots;
  /// Likewise for the pointers found in data, each up to the next. By pointer.
  std::vector<std::pair<std::uint64_t, Range>> rows;
  /// Must be current on the device before the kernel runs.
  std::vector<Range> inputs;
  /// Around the strided and uncertain writes.
  std::vector<Range> modified;

  /// What is touched of the program's own memory on the device, and what is
  /// written of that. Of the other lists, only `roots` has any of it.
  std::vector<Range> foreign, foreignWritten;

  MemoryUse() = default;
  /// See DevicePointers::blocks.
  MemoryUse(const LoopCall &call, const Footprint &footprint,
            const std::vector<Range> &onDevice = {});

  /// Those of `roots` that are not foreign.
  std::vector<Range> hostRoots() const;

  /// All that needs a place on the device, coalesced.
  std::vector<Range> placed() const;
  /// Around all writes, coalesced.
  std::vector<Range> written() const;
  /// Those of `rows`, in the same order.
  std::vector<Range> rowRanges() const;
  bool writes(Range range) const {
    return overlapsAny(modified, range) || overlapsAny(overwritten, range);
  }
};

/// Where a loop's data is while it runs.
enum class Placement : std::uint8_t {
  /// In host memory, which the device shares.
  InPlace,
  /// In device copies, which outlast the launch. Those with rows share a
  /// buffer.
  Resident,
  /// In buffers of its own, so that the loop can be run again.
  Copied,
  /// Likewise in one buffer, for a loop that finds rows through pointers.
  Packed,
};

/// Only the device's own table, which is what a loop has unless it
/// `keepsOffHost`, can keep rows, or take back what a loop has done. A device
/// that can reach any host memory finds rows in place.
Placement choosePlacement(const abi::Loop &loop, const DeviceInfo &device,
                          bool keepsOffHost);

/// The spans of a resident loop's device copies. Rows that lie near each other
/// share one. Nothing if they are too scattered for that.
std::optional<std::vector<Range>> spansFor(std::vector<Range> rows,
                                           const std::vector<Range> &roots);

/// Whether its kernels find rows through pointers.
bool hasRows(const abi::Loop &loop);

/// Where a range starts in a device copy of the host store.
std::uint64_t addressIn(const DeviceCopy &stored, Range range);

/// Where in host memory a loop's data is copied from and to: the user's own
/// arrays, apart from the spans of some device copies in the host store, and
/// some other ranges with copies of their own.
struct BackingStore {
  std::vector<DeviceCopy *> stored;
  /// A range, and where its copy starts. By address.
  std::vector<std::pair<Range, std::uint64_t>> copies;

  /// The start of a range's backing store. It lies in one placed range.
  std::uint64_t addressOf(Range range) const;

  /// Copy a range from its backing store for one launch, and back. Nobody else
  /// uses a backing store that is not the user's array, so that needs no log.
  void appendUpload(Program &program, WriteLog &log, Extent extent) const;
  void appendWriteBack(Program &program, const WriteLog &log,
                       Extent extent) const;
};

/// A launch of the chosen variant, with its formulas evaluated.
struct ScheduledKernel {
  const abi::Schedule *schedule;
  const abi::Launch *launch;
  const Kernel *kernel;
  Geometry geometry;
  /// One for each argument. Only those of a Formula and of LocalMemory count.
  std::vector<std::uint64_t> formulaValues;
};

/// Their sizes, by their numbers.
using Temporaries = std::map<abi::U32, std::uint64_t>;

/// It saturates.
std::uint64_t totalSize(const Temporaries &temporaries);

/// One execution of a loop, ready to be compiled to bytecode.
struct LaunchRecord {
  const LoopCall &call;
  MemoryUse memory;
  /// In the order in which they run.
  std::vector<ScheduledKernel> kernels = {};
  Temporaries temporaries = {};
  abi::U32 logWords = 0;
  Placement placement = Placement::Copied;
  /// By address, for a resident loop.
  std::vector<DeviceCopy *> deviceCopies = {};
  /// Their table's, if the program is to upload what they lack.
  WriteLog *log = nullptr;
  /// Likewise, if it keeps the table of rows.
  ConstantTables *constants = nullptr;
  /// For the other placements.
  BackingStore backingStore = {};

  /// Whether the kernels that were chosen may have the launch taken back.
  bool mayAbandon() const;
};

/// Allocates, uploads, launches, and brings back what does not stay resident.
Program compileToBytecode(const LaunchRecord &record);

/// Gives a program the scalars of one call, and the place for its results.
void bindCall(Program &program, const abi::U64 *values, abi::U64 *results);

} // namespace tornado

#endif // TORNADO_RUNTIME_LAUNCH_LAUNCHRECORD_H
