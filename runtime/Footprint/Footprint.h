// The host memory that one execution of a loop touches.

#ifndef TORNADO_RUNTIME_FOOTPRINT_FOOTPRINT_H
#define TORNADO_RUNTIME_FOOTPRINT_FOOTPRINT_H

#include "Footprint/LoopCall.h"
#include "Footprint/StridedAccess.h"

#include <future>

namespace tornado {

struct AccessFootprint {
  /// Holds every byte touched, and lies inside the object that is accessed.
  Range range;
  std::optional<StridedAccess> pattern;
  /// Every point of the pattern is accessed.
  bool exact = false;
};

/// What an access touches through one pointer that the loop finds in data.
struct Row {
  abi::U32 access;
  std::uint64_t pointer;
  Range range;
  /// Where the pointer was loaded from, or 0 if it was computed.
  std::uint64_t slot = 0;
  /// Rows that follow one another, in a table through which nothing is written,
  /// count as one. Their pointers then lie between `pointer` and this.
  std::uint64_t lastPointer = pointer;
};

struct Footprint {
  /// One for each access of the loop.
  std::vector<AccessFootprint> accesses;
  std::vector<Row> rows;
  /// See abi::Query::RowBits.
  std::uint64_t rowBits = 0;
  /// The same values may give another footprint when memory has changed.
  bool dependsOnData = false;
  /// That is only what the abi::SteersWide accesses read.
  bool isWide = false;
  bool usedInspector = false;
  /// The iterations whose addresses the host has computed.
  std::uint64_t replayed = 0;
  bool mayHaveTrapped = false;
  /// It may hold addresses that the sequential loop does not reach. They could
  /// be read when it was found.
  bool mayReachTooFar = false;
  /// Some reads have only a token range. See HostMemory::isReadInPlace.
  bool omitsReads = false;

  /// What an access touches, through its root or its rows, coalesced.
  std::vector<Range> rangesOf(abi::U32 access) const;
};

struct OwnerTable;

/// Runs a loop's inspector on the device. Where it cannot, it says so, and the
/// host does the work. With `doubts`, it tests that memory can be read.
class Surveyor {
public:
  virtual ~Surveyor() = default;

  struct Extents {
    /// For each Inspected access, the span of what it and its like touch.
    std::vector<Range> ranges;
    /// They are only read, and one access stands for all.
    std::vector<Row> rows;
    /// See abi::Access::wideExtent.
    std::vector<Range> wide = {};
  };

  /// `safe` has for each access a range that may be copied.
  virtual std::optional<Extents> findExtents(const std::vector<Range> &safe,
                                             bool doubts) = 0;

  /// As the function of that name.
  virtual bool checkOwnership(const Footprint &footprint,
                              const OwnerTable &table, bool doubts) = 0;
};

/// What the search needs of residency. By default nothing is on a device.
struct HostMemory {
  /// Whether the range is known to be safe to copy.
  bool (*isAlive)(Range) = [](Range) { return false; };
  void (*beforeInspector)(const void *function) = [](const void *) {};
  void (*beforeStore)(Range) = [](Range) {};
  /// The whole of the object that an address lies in, if that is known.
  Range (*objectAt)(std::uint64_t) = [](std::uint64_t) { return Range{}; };
  /// How many threads may inspect for so much work. If several, then threads
  /// that hold nothing see current data.
  unsigned (*threadsFor)(std::uint64_t work) = [](std::uint64_t) { return 1U; };
  std::future<void> (*startThread)(std::function<void()>) = nullptr;
  /// Kernels can read any host address, so where only an inspector could find
  /// the extent of a read, none is needed.
  bool isReadInPlace = false;
  Surveyor *surveyor = nullptr;
  /// What earlier attempts of this call have lacked, for each access or none.
  std::span<const abi::Stray> strays = {};
  /// What only a survey can read, coalesced.
  std::vector<Range> onDevice = {};
};

/// Throws Failure when the extents cannot be found, and when a visit to the
/// iterations shows that two of them meet.
Footprint findFootprint(const LoopCall &call, const HostMemory &memory = {});

/// The ranges that the loop is sure to overwrite completely, coalesced.
std::vector<Range> denseWrites(const LoopCall &call,
                               const Footprint &footprint);

} // namespace tornado

#endif // TORNADO_RUNTIME_FOOTPRINT_FOOTPRINT_H
