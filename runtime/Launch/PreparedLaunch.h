// Everything that has been worked out for a loop with given sizes and
// addresses. A time-step loop, or a plan, meets the same few again and again.

#ifndef TORNADO_RUNTIME_LAUNCH_PREPAREDLAUNCH_H
#define TORNADO_RUNTIME_LAUNCH_PREPAREDLAUNCH_H

#include "Bytecode/Dispatcher.h"
#include "Launch/Scheduler.h"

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

  /// For a footprint that depends on data: whether that is unchanged. `isAlive`
  /// says that the inputs are known to be safe to copy.
  bool isCurrent(const CopyTable &table, bool isAlive = false) const;

  /// The values that another call must share for this launch to serve it.
  std::span<const abi::U64> shape() const {
    return {known.data(), call.loop.shapeValues};
  }
  /// Whether it writes none of the scalars that such a call has read.
  bool allowsCells(const abi::U64 *values) const;

  /// Takes the best choice that needs less memory, if there is one.
  bool shrinkTemporaries(const LaunchContext &context);

  /// Sets `sharedRanges`. Throws Failure if two of the loop's addresses are the
  /// same memory, and it writes there.
  void examineMappings();

  /// Sets the program from the record, whose device copies or backing store
  /// must be set.
  void compile();
  /// Runs `attempt`, and again with a larger log for as long as that overflows.
  void growLogFor(const std::function<void()> &attempt);

  /// Enters what a launch did to its device copies in their table.
  void commit(CopyTable &table);
  /// Has host code report its writes to what the inspector read, if that is
  /// worth its while.
  void watchInPlace(CopyTable &table);
  /// Enough in place of `commit`, if that would change no set.
  void noteUse(CopyTable &table);

  DeviceDriver &device;
  /// See abi::Loop::knownValues.
  const std::vector<abi::U64> known;
  const LoopCall call;
  /// See DevicePointers::blocks.
  std::vector<Range> onDevice;
  Footprint footprint;
  Sharing sharing = Sharing::Exclusive;
  /// See findPhases. Empty if its iterations are independent.
  std::vector<Box> phases;
  LaunchRecord record;
  /// All that needs a place on the device, coalesced.
  std::vector<Range> placed;
  /// See spansFor.
  std::vector<Range> spans;
  /// Around all that it writes, coalesced.
  std::vector<Range> writtenRanges;
  /// What may not stay on the device after a launch, being in a shared mapping.
  struct {
    /// Goes back at once, since another process may look at any time.
    std::vector<Range> written;
    /// Is forgotten too, since the host may write it by another address.
    std::vector<Range> aliased;
  } sharedRanges;
  /// A size of batch into which it is known not to split.
  std::uint64_t uselessWindow = UINT64_MAX;

  /// What its memory keeps from run to run. The program is right while the
  /// table has that epoch, and 0 is none.
  Program program;
  std::uint64_t epoch = 0;
  std::thread::id thread;
  std::vector<Use> uses;
  bool hasExaminedMappings = false;

private:
  void examine(const abi::U64 *values, const LaunchContext &context,
               bool keepsOffHost);
  void checkOnHost() const;
  void scheduleAll(const LaunchContext &context, std::uint64_t room);
  bool readsWhatItWrites() const;
  void noteIndexLoads();
  void watchIndexLoads(const std::vector<DeviceCopy *> &deviceCopies);

  /// What the inspector read, coalesced.
  std::vector<Range> indexLoads;
  /// A part of that in each device copy, and the version that it had.
  std::vector<std::pair<Range, std::uint64_t>> versions;
  std::vector<DeviceCopy *> written;
  bool meetsSharedMappings = false;
};

/// Enters a loop's use of some device copies in their table.
void commitUse(CopyTable &table, const std::vector<DeviceCopy *> &deviceCopies,
               const MemoryUse &memory);

} // namespace tornado

#endif // TORNADO_RUNTIME_LAUNCH_PREPAREDLAUNCH_H
