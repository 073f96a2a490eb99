#include "Drivers/Host/Process.h"

#include "tornado/Abi.h"

#include <atomic>
#include <cstdlib>

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace tornado {
namespace {

std::atomic<bool> exiting;
std::atomic<bool> driverInUse;
std::atomic<bool> forked;

struct ExitWatch {
  ~ExitWatch() { exiting = true; }
};

[[gnu::constructor]] void watchProcess() {
  pthread_atfork(nullptr, nullptr, [] { forked = driverInUse.load(); });
  // exit() destroys its thread's thread-locals before anything else, so this
  // also covers a first launch from a static destructor.
  if (gettid() == getpid()) {
    thread_local const ExitWatch watch;
    (void)watch;
  }
}

} // namespace

void noteDriverInUse() {
  driverInUse = true;
  std::atexit([] { exiting = true; });
}

bool isExiting() { return exiting; }
bool isForkedFromDriverUser() { return forked; }

} // namespace tornado

// The kernel reads a new signal mask before it sees that the request is
// invalid, and reports a bad address instead of raising a signal.
bool tornado_readable(tornado::abi::U64 address,
                      tornado::abi::U64 size) noexcept {
  const int savedErrno = errno;
  bool readable = address >= 4096;
  for (const tornado::abi::U64 byte : {address, address + size - 1})
    readable =
        readable &&
        syscall(SYS_rt_sigprocmask, -1, byte / 8 * 8, nullptr, 8) == -1 &&
        errno != EFAULT;
  errno = savedErrno;
  return readable;
}
