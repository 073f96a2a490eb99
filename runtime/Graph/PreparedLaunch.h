// Everything that has been worked out for a loop with given sizes and
// addresses. A time-step loop, or a plan, meets the same few again and again.

#ifndef TORNADO_RUNTIME_GRAPH_PREPAREDLAUNCH_H
#define TORNADO_RUNTIME_GRAPH_PREPAREDLAUNCH_H

#include "Graph/Scheduler.h"

namespace tornado {

class PreparedLaunch {
public:
  /// Finds the footprint, checks it, and builds the kernels. No device may be
  /// locked, since an inspector may need data that it holds. With
  /// `keepsOffHost`, kernels never work on the program's own memory.
  PreparedLaunch(const abi::Loop &loop, const abi::U64 *values,
                 const LaunchContext &context, bool keepsOffHost = false);
  PreparedLaunch(const PreparedLaunch &) = delete;
  PreparedLaunch &operator=(const PreparedLaunch &) = delete;

  /// Whether it is right for a call with these values. `isAlive` says that its
  /// inputs are known to be safe to copy.
  bool fits(const abi::U64 *values, const MirrorTable &table,
            bool isAlive = false) const;

  /// Sets `sharedRanges`. Throws Failure if two of the loop's addresses are the
  /// same memory, and it writes there.
  void examineMappings();

  /// Sets the program from the record, whose mirrors or homes must be set.
  void compile();
  /// Runs `attempt`, and again with a larger log for as long as that overflows.
  void growLogFor(const std::function<void()> &attempt);

  /// Enters what a launch did to its mirrors in their table.
  void commit(MirrorTable &table);
  /// Enough in place of `commit`, if that would change no set.
  void noteUse(MirrorTable &table);

  DeviceDriver &device;
  const std::vector<abi::U64> shape;
  const LoopCall call;
  Footprint footprint;
  Sharing sharing;
  LaunchRecord record;
  /// All that needs a place on the device, coalesced.
  std::vector<Range> placed;
  /// Around all that it writes, coalesced.
  std::vector<Range> writtenRanges;
  /// What may not stay on the device after a launch, being in a shared mapping.
  struct {
    /// Goes back at once, since another process may look at any time.
    std::vector<Range> written;
    /// Is forgotten too, since the host may write it by another address.
    std::vector<Range> aliased;
  } sharedRanges;
  Program program;

private:
  /// What the inspector read, and the version that it had.
  std::vector<std::pair<Range, std::uint64_t>> steering;
  std::vector<Mirror *> written;
};

/// Enters a loop's use of some mirrors in their table.
void commitUse(MirrorTable &table, const std::vector<Mirror *> &mirrors,
               const MemoryUse &memory);

} // namespace tornado

#endif // TORNADO_RUNTIME_GRAPH_PREPAREDLAUNCH_H
