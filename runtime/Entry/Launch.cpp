// The entry points that stubs call.

#include "Abi/Fallback.h"
#include "Drivers/Host/Process.h"
#include "Launch/Attempts.h"
#include "Launch/BareKernel.h"
#include "Launch/Followers.h"
#include "Launch/LoopState.h"
#include "Launch/NativeCall.h"
#include "Launch/Offload.h"
#include "Launch/ThreadMemory.h"
#include "Profile/Report.h"
#include "Residency/State.h"
#include "Summary/Summary.h"
#include "Support/Failure.h"
#include "Support/Options.h"
#include "Verify/Trial.h"

namespace tornado {
namespace {

/// The loop that was last left to the host, if several threads may run it.
thread_local const abi::Loop *forThreads = nullptr;

/// The loop's own cache is for the device that it usually has.
bool launchOnPointers(const abi::Loop &loop, const abi::U64 *values,
                      abi::U64 *results, DevicePointers pointers) {
  LoopState &state = LoopState::of(loop);
  if (loop.isSearch && pointers.barred)
    throw Failure("the host would run the iteration that leaves it");
  DeviceDriver *device =
      pointers.settle(pointers.barred ? nullptr : &defaultDeviceFor(loop));
  ThreadMemory memory(device, std::move(pointers));
  if (device == &defaultDeviceFor(loop))
    return attemptLaunch(memory, state.launches, loop, values, results);
  LaunchCache none(1);
  return attemptLaunch(memory, none, loop, values, results);
}

/// With no device, there is one warning for the whole process.
bool launchBare(const abi::Loop &loop, const abi::U64 *values,
                abi::U64 *results, const DevicePointers &pointers) try {
  openReports();
  if (loop.isThreadLevel)
    throw Error(concat(describeLoop(loop),
                       " was called outside a plan; add it to a "
                       "TaskGraph, and give it a grid"));
  if (!pointers.barred && !choosesDevice(loop, values))
    return false;
  if (!pointers.barred && takesTrials(loop))
    return startTrial(loop, nullptr, values, results, [] {});
  ThreadMemory memory;
  const bool ran = pointers.blocks.empty()
                       ? attemptLaunch(memory, LoopState::of(loop).launches,
                                       loop, values, results) != nullptr
                       : launchOnPointers(loop, values, results, pointers);
  // One thread must throw, and the device's copies may be spoilt.
  if (takeAbandonment()) {
    if (pointers.barred)
      throw Failure("an iteration throws, which only the host can do");
    forThreads = nullptr;
    residency::flush();
  }
  return ran;
} catch (const NoDevice &failure) {
  static std::atomic<bool> warned;
  if (pointers.barred)
    throw;
  if (!loop.isFused)
    fallBackToHost(loop, failure.what(), warned);
  return false;
}

/// Runs `attempt`, and turns what it throws into a fallback or a stop. See
/// DevicePointers::barred.
template <typename Attempt>
bool guarded(const abi::Loop &loop, const char *barred,
             Attempt attempt) noexcept {
  try {
    try {
      if (!isExiting())
        return attempt();
      if (barred)
        throw Failure("the process is exiting");
    } catch (const Failure &failure) {
      // Iterations that are checked may meet in what belongs to one thread.
      if (loop.isTrusted && dynamic_cast<const NotParallel *>(&failure))
        forThreads = nullptr;
      if (loop.isFused)
        return false;
      if (barred)
        stopProgram(describeBar(loop, barred, failure.what()));
      if (loop.isThreadLevel)
        stopProgram(
            concat(describeLoop(loop), " cannot run: ", failure.what()));
      const summary::Charge charge(summary::Column::Host, &loop);
      summary::remark(concat("fell back: ", failure.what()));
      if (!isExiting())
        fallBackToHost(loop, failure.what(), LoopState::of(loop).warned);
    } catch (const std::bad_alloc &) {
      if (barred)
        throw;
      fallBackToHost(loop, "the host is out of memory",
                     LoopState::of(loop).warned);
    }
    // The host is about to need most of it, and the device may be failing.
    const summary::Charge charge(summary::Column::Host, &loop);
    residency::flush();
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
  const bool mayHold = residency::isCalledWithToken(
      reinterpret_cast<const void *>(&tornado_launch));
  forThreads = isWorthThreads(*loop, values) ? loop : nullptr;
  const DevicePointers pointers(*loop, values);
  const bool isBareKernel = loop->isThreadLevel && tornado_bare_kernel;
  const bool ran = guarded(*loop, pointers.barred, [&] {
    if (loop->isFollower)
      return !pointers.barred && !NativeCall::isUnderWay() &&
             follow(*loop, values, results);
    if (isBareKernel) {
      openReports();
      return launchBareKernel(*tornado_bare_kernel, *loop, values, pointers);
    }
    if (isLeftToTrials(*loop) && (loop->isFused || !pointers.barred))
      return false;
    if (isSettled(*loop))
      return true;
    if (NativeCall::isUnderWay())
      throw Failure("it is inside a native call");
    LoopState::freeUnloaded();
    residency::MemoryContext *context = residency::context();
    return context ? context->launch(*loop, values, results)
                   : launchBare(*loop, values, results, pointers);
  });
  if (!mayHold) {
    const summary::Charge charge(summary::Column::Host, loop);
    residency::flush();
  }
  if (ran) {
    forThreads = nullptr;
    if (loop->tokenValue != abi::none && values[loop->tokenValue])
      tornado_drop_relayed(values[loop->tokenValue]);
    residency::noteDriverUse();
  } else if (!loop->isFused && !loop->isFollower && !isBareKernel &&
             !willRetry()) {
    summary::runOnHost(loop);
  }
  errno = savedErrno;
  return ran;
}

/// They would first need all that the device holds.
bool tornado_takes_threads(const abi::Loop *loop) noexcept {
  if (std::exchange(forThreads, nullptr) != loop || residency::holdsCopies() ||
      residency::context() || Options::get().verify ||
      isForkedFromDriverUser() || isExiting())
    return false;
  residency::flush();
  return true;
}

void tornado_decline(const abi::Loop *loop, const char *cause,
                     const abi::U64 *pointers, abi::U32 count) noexcept {
  if (isInterrupting() || loop->isFollower)
    return;
  const RuntimeScope scope;
  const HostStateGuard guard;
  const bool isBarred = std::any_of(pointers, pointers + count, isOnDevice);
  forThreads = loop->isTrusted ? loop : nullptr;
  guarded(*loop, isBarred ? "an array" : nullptr, [&] {
    if (isLeftToTrials(*loop) && !isBarred)
      return false;
    if (residency::MemoryContext *context = residency::context();
        context && !loop->isFused)
      context->expectHostLoop(*loop, nullptr);
    throw Failure(cause);
  });
}
