// The entry points that stubs call.

#include "Abi/Fallback.h"
#include "Drivers/Host/Process.h"
#include "Launch/Attempts.h"
#include "Launch/LoopState.h"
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

/// With no device, there is one warning for the whole process.
bool launchBare(const abi::Loop &loop, const abi::U64 *values,
                abi::U64 *results) try {
  openReports();
  if (!choosesDevice(loop, values))
    return false;
  if (takesTrials(loop))
    return startTrial(loop, nullptr, values, results, [] {});
  ThreadMemory memory;
  const bool ran = attemptLaunch(memory, LoopState::of(loop).launches, loop,
                                 values, results);
  // One thread must throw, and the device's copies may be spoilt.
  if (takeAbandonment()) {
    forThreads = nullptr;
    residency::flush();
  }
  return ran;
} catch (const NoDevice &failure) {
  static std::atomic<bool> warned;
  if (!loop.isFused)
    fallBackToHost(loop, failure.what(), warned);
  return false;
}

/// Runs `attempt`, and turns what it throws into a fallback or a stop.
template <typename Attempt>
bool guarded(const abi::Loop &loop, Attempt attempt) noexcept {
  try {
    try {
      if (!isExiting())
        return attempt();
    } catch (const Failure &failure) {
      // Iterations that are checked may meet in what belongs to one thread.
      if (loop.isTrusted && dynamic_cast<const NotParallel *>(&failure))
        forThreads = nullptr;
      if (loop.isFused)
        return false;
      const summary::Charge charge(summary::Column::Host, &loop);
      summary::remark(concat("fell back: ", failure.what()));
      if (!isExiting())
        fallBackToHost(loop, failure.what(), LoopState::of(loop).warned);
    } catch (const std::bad_alloc &) {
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
  const bool ran = guarded(*loop, [&] {
    if (isLeftToTrials(*loop))
      return false;
    if (isSettled(*loop))
      return true;
    LoopState::freeUnloaded();
    residency::MemoryContext *context = residency::context();
    return context ? context->launch(*loop, values, results)
                   : launchBare(*loop, values, results);
  });
  if (!mayHold) {
    const summary::Charge charge(summary::Column::Host, loop);
    residency::flush();
  }
  if (ran) {
    forThreads = nullptr;
    residency::noteDriverUse();
  } else if (!loop->isFused && !willRetry()) {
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

void tornado_decline(const abi::Loop *loop, const char *cause) noexcept {
  if (isInterrupting())
    return;
  const RuntimeScope scope;
  const HostStateGuard guard;
  guarded(*loop, [&] {
    if (isLeftToTrials(*loop))
      return false;
    if (residency::MemoryContext *context = residency::context();
        context && !loop->isFused)
      context->expectHostLoop(*loop, nullptr);
    throw Failure(cause);
  });
}
