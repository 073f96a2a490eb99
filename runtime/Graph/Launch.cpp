// The entry points that stubs call.

#include "Batch/Runner.h"
#include "Drivers/Host/Fallback.h"
#include "Drivers/Host/FloatingPoint.h"
#include "Drivers/Host/Process.h"
#include "Graph/LoopState.h"
#include "Profile/Report.h"
#include "Residency/Holdings.h"
#include "Support/Failure.h"
#include "Support/Options.h"
#include "Verify/Trial.h"

namespace tornado {
namespace {

/// Enough for a helper that a time step calls on many sets of arrays.
constexpr std::size_t maxKeptLaunches = 32;

/// Null, after one warning for the whole process, when there is no device.
DeviceDriver *findDevice(const abi::Loop &loop) {
  static std::atomic<bool> warned;
  try {
    return &defaultDeviceFor(loop);
  } catch (const Failure &failure) {
    if (!loop.isFused)
      fallBackToHost(loop, failure.what(), warned);
    return nullptr;
  }
}

bool launchKnown(LoopState &state, DeviceDriver &device, const abi::U64 *values,
                 abi::U64 *results) try {
  holdings::release(/*keep=*/&device);
  const DeviceLock lock(device);
  for (const std::unique_ptr<BareLaunch> &known : state.launches)
    if (known->fits(values)) {
      known->launch(values, results);
      return true;
    }
  return false;
} catch (const NoRoom &) {
  return false;
}

bool launch(const abi::Loop &loop, const abi::U64 *values, abi::U64 *results) {
  LoopState &state = LoopState::of(loop);
  DeviceDriver *device = state.device;
  if (device && !floatingPointObstacle(&loop) && !isForkedFromDriverUser() &&
      launchKnown(state, *device, values, results))
    return true;

  if (LoopCall(loop, values).iterations == 0)
    return false;
  const HostStateGuard guard;
  openReports();
  checkProcess(&loop);
  device = findDevice(loop);
  if (!device)
    return false;
  if (Options::get().verify) {
    startTrial(loop, *device, values, results);
    return true;
  }
  holdings::release(/*keep=*/device);
  const LaunchContext context{*device, state.kernels, Observer::ofProcess()};
  auto fresh = std::make_unique<BareLaunch>(loop, values, context);
  try {
    checkRoom(*fresh);
    const DeviceLock lock(*device);
    fresh->launch(values, results);
    state.launches.push_front(std::move(fresh));
    state.launches.resize(std::min(state.launches.size(), maxKeptLaunches));
  } catch (const NoRoom &lack) {
    fresh->launchInBatches(context, lack, values, results);
  }
  state.noteRun();
  return true;
}

/// Runs `attempt`, and turns what it throws into a fallback or a stop.
template <typename Attempt>
bool guarded(const abi::Loop &loop, Attempt attempt) noexcept {
  try {
    try {
      if (!isExiting())
        return attempt();
    } catch (const Failure &failure) {
      if (loop.isFused)
        return false;
      if (!isExiting())
        fallBackToHost(loop, failure.what(), LoopState::of(loop).warned);
    } catch (const std::bad_alloc &) {
      fallBackToHost(loop, "the host is out of memory",
                     LoopState::of(loop).warned);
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

const char tornado_runtime = 0;

bool tornado_launch(const abi::Loop *loop, const abi::U64 *values,
                    abi::U64 *results) noexcept {
  if (isInterrupting())
    return false;
  const RuntimeScope scope;
  const int savedErrno = errno;
  const bool mayHold = holdings::isCalledWithToken(
      reinterpret_cast<const void *>(&tornado_launch));
  const bool ran = guarded(*loop, [&] {
    if (isLeftToTrials(*loop))
      return false;
    LoopState::freeUnloaded();
    holdings::Keeper *keeper = holdings::keeper();
    return keeper ? keeper->launch(*loop, values, results)
                  : launch(*loop, values, results);
  });
  if (!mayHold)
    holdings::release();
  errno = savedErrno;
  return ran;
}

void tornado_decline(const abi::Loop *loop, const char *cause) noexcept {
  if (isInterrupting())
    return;
  const RuntimeScope scope;
  const HostStateGuard guard;
  guarded(*loop, [&] {
    if (isLeftToTrials(*loop))
      return false;
    if (holdings::Keeper *keeper = holdings::keeper(); keeper && !loop->isFused)
      keeper->expectHostLoop(*loop, nullptr);
    throw Failure(cause);
  });
}
