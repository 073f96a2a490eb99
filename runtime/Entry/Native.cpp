// The entry points of tornado/Native.h, and those of tornado/KernelContext.h
// that no host may reach.

#include "Drivers/Host/Process.h"
#include "Plan/Execution.h"
#include "Profile/Report.h"
#include "tornado/KernelContext.h"

using namespace tornado;

namespace {

/// Owned. Calls may come after thread-locals with destructors are gone.
thread_local NativeCall *current = nullptr;
thread_local int earlierExceptions = 0;
thread_local std::array<char, 1024> problem;

void open(std::span<detail::NativeRange> ranges,
          detail::NativeHandles &handles) {
  if (isExiting())
    throw Error("the process is exiting");
  openReports();
  std::unique_ptr<NativeCall> call;
  if (Execution *execution = Execution::current()) {
    call = execution->openNativeCall(ranges);
  } else {
    call = makeBareNativeCall(ranges);
    call->open(nullptr);
  }
  handles = call->queue().handles();
  for (detail::NativeRange &range : ranges)
    if (const NativeCall::Place place = call->placeOf(range.bytes);
        place.buffer)
      (*place.buffer)->locate(place.offset, range);
  earlierExceptions = std::uncaught_exceptions();
  current = call.release();
}

[[noreturn]] void refuseHost() {
  stopProgram(
      "a KernelContext was used on the host; it belongs to a thread-level task "
      "that tornado-cc has built");
}

} // namespace

const char *tornado_begin_native(std::size_t count, detail::NativeRange *ranges,
                                 detail::NativeHandles *handles) noexcept {
  const RuntimeScope scope;
  const HostStateGuard guard;
  const bool mayHold = residency::isCalledWithToken(
      reinterpret_cast<const void *>(&tornado_begin_native));
  const char *text = nullptr;
  try {
    open({ranges, count}, *handles);
    residency::noteDriverUse();
  } catch (const std::exception &error) {
    std::snprintf(problem.data(), problem.size(), "withDeviceData: %s",
                  error.what());
    text = problem.data();
  }
  if (!mayHold)
    residency::flush();
  return text;
}

void tornado_end_native(std::size_t) noexcept try {
  const RuntimeScope scope;
  const HostStateGuard guard;
  const bool mayHold = residency::isCalledWithToken(
      reinterpret_cast<const void *>(&tornado_end_native));
  std::unique_ptr<NativeCall>(std::exchange(current, nullptr))
      ->close(std::uncaught_exceptions() == earlierExceptions);
  if (!mayHold)
    residency::flush();
} catch (const std::exception &error) {
  stopProgram(error.what());
}

void tornado_swap_stream(detail::StreamChoice *choice) noexcept {
  std::swap(chosenStream, *choice);
}

void *tornado_local_array(std::size_t) noexcept { refuseHost(); }
void tornado_barrier(int) noexcept { refuseHost(); }
std::uint32_t tornado_lane(std::uint32_t, int) noexcept { refuseHost(); }
std::uint32_t tornado_ballot(int) noexcept { refuseHost(); }
