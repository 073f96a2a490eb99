#include "Drivers/Host/SlowNotice.h"

#include "Drivers/Host/Threads.h"

#include <condition_variable>
#include <mutex>
#include <string_view>

#include <unistd.h>

namespace tornado {

/// The program may hold the lock of `stderr`, so this does without.
static void tellIfSlow(const std::stop_token &stop) {
  constexpr std::string_view text =
      "tornado: note: the device's driver is still compiling a kernel\n";
  std::mutex mutex;
  std::unique_lock lock(mutex);
  if (!std::condition_variable_any().wait_for(
          lock, stop, std::chrono::seconds(3),
          [&] { return stop.stop_requested(); }))
    std::ignore = write(STDERR_FILENO, text.data(), text.size());
}

SlowNotice::SlowNotice() {
  if (!isatty(STDERR_FILENO))
    return;
  try {
    const HelperThreadScope helper;
    timer = std::jthread(tellIfSlow);
  } catch (const std::system_error &) {
    return;
  }
}

} // namespace tornado
