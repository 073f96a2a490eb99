// What the calling thread has left on a device, and the hooks through which its
// instrumented host code keeps that true. Code that is not instrumented runs
// only while its thread holds nothing, apart from the arrays of a DataRegion.

#ifndef TORNADO_RUNTIME_RESIDENCY_HOLDINGS_H
#define TORNADO_RUNTIME_RESIDENCY_HOLDINGS_H

#include "Footprint/Footprint.h"
#include "Residency/Messages.h"
#include "Residency/MirrorTable.h"
#include "Residency/SharedMappings.h"
#include "Residency/Signals.h"

namespace tornado::holdings {

/// Takes the place of the device's own table while a plan runs a task.
class Keeper {
public:
  virtual ~Keeper() = default;

  /// As tornado_launch. It throws Failure to have the host run the loop.
  virtual bool launch(const abi::Loop &loop, const abi::U64 *values,
                      abi::U64 *results) = 0;

  /// The host is about to run the loop. Its values may be unknown, and so null.
  virtual void expectHostLoop(const abi::Loop &loop,
                              const abi::U64 *values) noexcept = 0;

  /// As MirrorTable::touch.
  virtual Range touch(Range range, abi::Touch how) noexcept = 0;
  /// Lets unknown code do anything with these ranges.
  virtual void release(const std::vector<Range> &ranges) noexcept = 0;
  virtual void wait() noexcept = 0;
  virtual bool isAlive(Range range) const = 0;
  virtual Range objectAt(std::uint64_t address) const = 0;
};

/// Null outside tasks.
Keeper *keeper();

/// Gives the thread's hooks to a keeper while it exists.
class KeeperScope {
public:
  /// First releases what the thread holds.
  explicit KeeperScope(Keeper &keeper);
  ~KeeperScope();
  KeeperScope(const KeeperScope &) = delete;
  KeeperScope &operator=(const KeeperScope &) = delete;

  /// Host code must now check what it touches in these ranges.
  static void hold(const RangeSet &spans);

private:
  Keeper *outer;
};

/// While it exists, the thread launches as if outside any plan. It releases at
/// its start and its end.
class BareScope {
public:
  BareScope();
  ~BareScope();
  BareScope(const BareScope &) = delete;
  BareScope &operator=(const BareScope &) = delete;

private:
  Keeper *keeper;
  RangeSet spans;
};

/// Whether a function was built by tornado-cc to run while data is held. Its
/// prefix if so.
const abi::EntryPrefix *prefixOf(const void *function);

/// For finding footprints. No device may be locked.
extern const HostMemory hostMemory;
/// Like the function of that name outside, and lets the inspector use the
/// hooks.
Footprint findFootprint(const LoopCall &call, const HostMemory &memory);

/// Whether the caller of `function` is instrumented. Consumes the token.
bool isCalledWithToken(const void *function);

/// Notes the thread's mirrors after a launch. The device is locked.
void record(DeviceDriver &device);

/// Brings everything back, unless it is on `keep`. No device is locked.
void release(const DeviceDriver *keep = nullptr) noexcept;

/// Lets code that is not instrumented access a range, and moves nothing else.
void touchExactly(Range range, abi::Touch how) noexcept;

/// At least the addresses that the thread holds.
const RangeSet &heldSpans();

/// Its answers are kept for as long as the thread holds data.
SharedMappings &sharedMappings();

Messages &messages();

} // namespace tornado::holdings

#endif // TORNADO_RUNTIME_RESIDENCY_HOLDINGS_H
