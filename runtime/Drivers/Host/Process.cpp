#include "Drivers/Host/Process.h"

#include <atomic>
#include <cstdlib>

#include <pthread.h>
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
