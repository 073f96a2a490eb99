// What the calling thread has left on a device, and the hooks through which its
// instrumented host code keeps that true. Code that is not instrumented runs
// only while its thread holds nothing, apart from the arrays of a DataRegion
// and the blocks that it cannot reach.

#ifndef TORNADO_RUNTIME_RESIDENCY_STATE_H
#define TORNADO_RUNTIME_RESIDENCY_STATE_H

#include "Residency/CopyTable.h"
#include "Residency/Messages.h"
#include "Residency/Regions.h"
#include "Residency/SharedMappings.h"
#include "Residency/Signals.h"
#include "tornado/Grid.h"

namespace tornado::residency {

/// Says where data is current while a plan runs a task, in place of the
/// thread's part of the device's own table.
class MemoryContext {
public:
  virtual ~MemoryContext() = default;

  /// As tornado_launch. It throws Failure to have the host run the loop.
  virtual bool launch(const abi::Loop &loop, const abi::U64 *values,
                      abi::U64 *results) = 0;

  /// Whether the address is known not to be CUDA's, which spares a question.
  virtual bool isOrdinary(std::uint64_t address) const = 0;

  /// The host is about to run the loop. Its values may be unknown, and so null.
  virtual void expectHostLoop(const abi::Loop &loop,
                              const abi::U64 *values) noexcept = 0;

  /// As CopyTable::touch.
  virtual Range touch(Range range, abi::Touch how) noexcept = 0;
  /// Lets unknown code do anything with these ranges.
  virtual void flush(const std::vector<Range> &ranges) noexcept = 0;
  virtual void wait() noexcept = 0;
  virtual bool isAlive(Range range) const = 0;
  virtual Range objectAt(std::uint64_t address) const = 0;
  /// All the named memory around an address.
  virtual Range namedAround(std::uint64_t address) const = 0;
  /// The task's, or null.
  virtual const WorkerGrid *grid() const = 0;
};

/// Null outside tasks.
MemoryContext *context();

/// Gives the thread's hooks to a memory context while it exists.
class ContextScope {
public:
  /// First flushes what the thread holds.
  explicit ContextScope(MemoryContext &context);
  ~ContextScope();
  ContextScope(const ContextScope &) = delete;
  ContextScope &operator=(const ContextScope &) = delete;

  /// Host code must now check what it touches in these ranges too.
  static void hold(const RangeSet &spans);

private:
  MemoryContext *outer;
  RangeSet outerSpans;
};

/// While it exists, the thread launches as if outside any plan. It flushes at
/// its start and its end.
class BareScope {
public:
  BareScope();
  ~BareScope();
  BareScope(const BareScope &) = delete;
  BareScope &operator=(const BareScope &) = delete;

private:
  MemoryContext *context;
  RangeSet spans;
};

/// While it exists, no flush brings back or forgets these ranges.
class KeptRanges {
public:
  explicit KeptRanges(const std::vector<Range> &ranges);
  ~KeptRanges();
  KeptRanges(const KeptRanges &) = delete;
  KeptRanges &operator=(const KeptRanges &) = delete;

private:
  std::size_t earlier;
};

/// Whether a function was built by tornado-cc to run while data is held. Its
/// prefix if so.
const abi::EntryPrefix *prefixOf(const void *function);

/// Whether the range is known to be safe to copy. No device may be locked.
bool isAlive(Range range);

/// An inspector is about to store there. No device may be locked.
void touchForLoop(Range range) noexcept;

/// Whether the caller of `function` is instrumented. Consumes the token.
bool isCalledWithToken(const void *function);

/// The thread now holds these device copies. The device is locked.
void record(DeviceDriver &device, const std::vector<DeviceCopy *> &used);
/// Host code trusts no earlier answer of the hooks after a launch.
void noteLaunch(DeviceDriver &device);

/// Call after a launch. A driver may have thread-local objects, and the thread
/// must be done with it before those are destroyed.
void noteDriverUse();

/// Whether loops have left results in the device copy that spans the range. No
/// device may be locked.
bool hasResultsNear(Range range);

/// How many bytes of a range are current on the thread's device, and how many
/// only there. None inside a task. No device may be locked.
struct Presence {
  std::uint64_t valid = 0, dirty = 0;
};
Presence presenceOf(Range range);

/// See PrivateBlocks.
void notePrivate(Range block);
void forgetPrivate(std::uint64_t block);

/// Brings everything back, unless it is on `keep`. No device is locked.
void flush(const DeviceDriver *keep = nullptr) noexcept;

/// Lets code that is not instrumented access a range, and moves nothing else.
void touchExactly(Range range, abi::Touch how) noexcept;

/// Whether the thread holds data on a device with a memory of its own.
bool holdsCopies();

/// At least the addresses that the thread holds.
const RangeSet &heldSpans();

/// Its answers are kept for as long as the thread holds data.
SharedMappings &sharedMappings();

Messages &messages();

Regions &regions();
/// Unlike `regions`, it allocates nothing.
bool hasRegions();

} // namespace tornado::residency

#endif // TORNADO_RUNTIME_RESIDENCY_STATE_H
