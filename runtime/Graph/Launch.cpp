// The entry points that stubs call.

#include "Drivers/Host/Fallback.h"
#include "Drivers/Host/Process.h"
#include "Drivers/Registry.h"
#include "Graph/Plan.h"
#include "Residency/Holdings.h"
#include "Support/Failure.h"

#include <deque>

namespace tornado {
namespace {

/// Enough for a helper that a time step calls on many sets of arrays.
constexpr std::size_t maxPlans = 32;

struct LoopState {
  KernelCache kernels;
  std::atomic<DeviceDriver *> device = nullptr;
  std::atomic<bool> warned = false;
  /// These two are guarded by the device's lock. The newest plan is first.
  std::deque<std::unique_ptr<Plan>> plans;
  bool hasRun = false;
};

/// Kept in the stub's storage, not in a table keyed by address, because another
/// library may be loaded where an unloaded one was.
LoopState &stateOf(const abi::Loop &loop) {
  const std::atomic_ref<void *> slot(*loop.state);
  void *state = slot.load();
  if (!state) {
    auto fresh = std::make_unique<LoopState>();
    if (slot.compare_exchange_strong(state, fresh.get()))
      state = fresh.release();
  }
  return *static_cast<LoopState *>(state);
}

/// Null, after one warning for the whole process, when there is no device.
DeviceDriver *findDevice(const abi::Loop &loop) {
  static std::atomic<bool> warned;
  try {
    if (isForkedFromDriverUser())
      throw Failure("a process cannot use a device after fork() from one that "
                    "already did");
    return &selectDevice(
        std::ranges::any_of(loop.variants, &abi::Variant::openclSource),
        std::ranges::any_of(loop.variants, &abi::Variant::ptxSource));
  } catch (const Failure &failure) {
    fallBackToHost(loop, failure.what(), warned);
    return nullptr;
  }
}

bool launchKnown(LoopState &state, DeviceDriver &device, const abi::U64 *values,
                 abi::U64 *results) {
  holdings::release(/*keep=*/&device);
  const DeviceLock lock(device);
  for (const std::unique_ptr<Plan> &plan : state.plans)
    if (plan->fits(values)) {
      plan->launch(values, results);
      return true;
    }
  return false;
}

bool launch(const abi::Loop &loop, const abi::U64 *values, abi::U64 *results) {
  LoopState &state = stateOf(loop);
  const bool roundsToNearest = std::fegetround() == FE_TONEAREST;
  DeviceDriver *device = state.device;
  if (device && roundsToNearest && !isForkedFromDriverUser() &&
      launchKnown(state, *device, values, results))
    return true;

  if (LoopCall(loop, values).iterations == 0)
    return false;
  const HostStateGuard guard;
  device = findDevice(loop);
  if (!device)
    return false;
  if (!roundsToNearest)
    throw Failure("the program has changed the rounding mode");
  holdings::release(/*keep=*/device);
  auto plan = std::make_unique<Plan>(loop, values, *device);
  const DeviceLock lock(*device);
  plan->build(state.kernels);
  plan->launch(values, results);
  state.plans.push_front(std::move(plan));
  state.plans.resize(std::min(state.plans.size(), maxPlans));
  state.device = device;
  if (!std::exchange(state.hasRun, true))
    noteDriverInUse();
  return true;
}

/// Runs `attempt`, and turns what it throws into a fallback or a stop.
template <typename Attempt>
bool guarded(const abi::Loop &loop, Attempt attempt) noexcept {
  try {
    if (loop.version > TORNADO_ABI_VERSION)
      throw Error(concat("this program was built by a newer tornado-cc (stub "
                         "version ",
                         loop.version, ") than libtornado supports (",
                         TORNADO_ABI_VERSION, "); update the runtime"));
    if (isExiting())
      return false;
    try {
      return attempt();
    } catch (const Failure &failure) {
      fallBackToHost(loop, failure.what(), stateOf(loop).warned);
    } catch (const std::bad_alloc &) {
      fallBackToHost(loop, "the host is out of memory", stateOf(loop).warned);
    }
    // The host is about to need most of it, and the device may be failing.
    holdings::release();
    return false;
  } catch (const std::exception &error) {
    stopProgram(error.what());
  }
}

} // namespace
} // namespace tornado

using namespace tornado;

bool tornado_launch(const abi::Loop *loop, const abi::U64 *values,
                    abi::U64 *results) noexcept {
  const int savedErrno = errno;
  const bool mayHold = holdings::isCalledWithToken(
      reinterpret_cast<const void *>(&tornado_launch));
  const bool ran =
      guarded(*loop, [&] { return launch(*loop, values, results); });
  if (!mayHold)
    holdings::release();
  errno = savedErrno;
  return ran;
}

void tornado_decline(const abi::Loop *loop, const char *cause) noexcept {
  const HostStateGuard guard;
  guarded(*loop, [&]() -> bool { throw Failure(cause); });
}
