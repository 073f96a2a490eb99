#include "Support/KernelTimers.h"

#include "Support/Offload.h"
#include "tornado/Profiler.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <ranges>
#include <thread>

namespace tornado {
namespace {

struct Timers {
  std::mutex mutex;
  std::map<KernelTimer *, std::thread::id> makers;
};

/// Never destroyed, since a timer may be a global.
Timers &timers() {
  static auto *const all = new Timers;
  return *all;
}

/// Spares other launches the lock.
thread_local bool mayHaveTimer = false;

} // namespace

KernelTimer::KernelTimer() {
  const std::scoped_lock lock(timers().mutex);
  timers().makers[this] = std::this_thread::get_id();
  mayHaveTimer = true;
  forgetSmallWork();
}

KernelTimer::~KernelTimer() {
  const std::scoped_lock lock(timers().mutex);
  timers().makers.erase(this);
}

bool hasKernelTimer() {
  if (!mayHaveTimer)
    return false;
  const std::scoped_lock lock(timers().mutex);
  return mayHaveTimer = std::ranges::count(std::views::values(timers().makers),
                                           std::this_thread::get_id());
}

void addKernelTime(std::chrono::nanoseconds time) {
  const std::scoped_lock lock(timers().mutex);
  for (const auto &[timer, maker] : timers().makers)
    if (maker == std::this_thread::get_id())
      timer->elapsed += time;
}

} // namespace tornado
