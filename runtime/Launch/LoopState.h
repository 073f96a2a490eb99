#ifndef TORNADO_RUNTIME_LAUNCH_LOOPSTATE_H
#define TORNADO_RUNTIME_LAUNCH_LOOPSTATE_H

#include "Drivers/Host/Process.h"
#include "Launch/LaunchCache.h"
#include "Launch/Winners.h"
#include "Support/Failure.h"

namespace tornado {

/// What the process remembers of a loop, until its library is unloaded. What
/// may name its kernels for longer, as a plan does, shares in owning it.
struct LoopState : std::enable_shared_from_this<LoopState> {
  /// Kept in the stub's storage, not in a table keyed by address, because
  /// another library may be loaded where an unloaded one was.
  static LoopState &of(const abi::Loop &loop);

  /// Frees those of unloaded libraries. No device may be locked.
  static void freeUnloaded();

  KernelCache kernels;
  Winners winners;
  /// Of a fallback, of a plan's option that it cannot follow, and by --verify.
  std::atomic<bool> warned = false, warnedOfPlan = false, warnedOfTrial = false;
  std::atomic<bool> hasRun = false;
  /// How often --verify has run it backwards.
  std::atomic<std::uint64_t> trials = 0;
  /// The work that it has done on the host rather than pay for its copies.
  std::atomic<std::uint64_t> forgone = 0;
  /// How often in a row a follower has been found not to suit the device.
  std::atomic<unsigned> refusals = 0;
  /// See abi::Question::Capacity.
  static constexpr std::uint64_t firstCapacity = 64;
  std::atomic<std::uint64_t> capacity = firstCapacity;
  /// Where it runs outside plans.
  std::atomic<DeviceDriver *> device = nullptr;
  /// Guarded by that device's lock. It has room for a helper that a time step
  /// calls on many sets of arrays.
  LaunchCache launches{64};
  /// Likewise. What its last survey found.
  std::vector<Row> rows;

  /// Call after each launch that was newly prepared.
  void noteRun();

private:
  static void noteUnload(void *given);

  void **slot = nullptr;
  /// The library's share.
  std::shared_ptr<LoopState> self;
  std::optional<ExitWatch> exitWatch{std::in_place};
  std::atomic<bool> isWatched = false;
  LoopState *nextUnloaded = nullptr;
};

class NoDevice : public Failure {
public:
  using Failure::Failure;
};

/// The default device for a loop. Throws NoDevice if there is none.
DeviceDriver &defaultDeviceFor(const abi::Loop &loop);

/// Throws Failure if the process may use no device, or none would compute as
/// the host now does. With no loop, only if that holds for every loop.
void checkProcess(const abi::Loop *loop = nullptr);

} // namespace tornado

#endif // TORNADO_RUNTIME_LAUNCH_LOOPSTATE_H
