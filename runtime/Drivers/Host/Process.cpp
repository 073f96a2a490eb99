#include "Drivers/Host/Process.h"

#include "Drivers/Host/DriverCall.h"
#include "Support/Failure.h"
#include "tornado/AbiCalls.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <string>
#include <vector>

#include <cxxabi.h>
#include <dlfcn.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace tornado {
namespace {

std::atomic<bool> exiting;
std::atomic<bool> driverInUse;
std::atomic<bool> forked;
/// How many objects were loaded when this process last forked, and when it was
/// itself forked.
std::atomic<std::size_t> objectsAtFork, inheritedObjects;

void noteExit() {
  if (!exiting.exchange(true) && !forked)
    DriverCall::awaitOthers();
}

struct MainThreadEnd {
  ~MainThreadEnd() { noteExit(); }
};

std::size_t countObjects() {
  std::size_t count = 0;
  forEachLoadedObject([&](const LoadedObject &) { ++count; });
  return count;
}

[[gnu::constructor]] void watchProcess() {
  pthread_atfork([] { objectsAtFork = countObjects(); }, nullptr,
                 [] {
                   forked = driverInUse.load();
                   inheritedObjects = objectsAtFork.load();
                 });
  // The runtime may be loaded after the fork. A driver that had been started
  // since then would have threads.
  if (const HostStateGuard guard; isLoneForkedThread())
    inheritedObjects = countObjects();
  // exit() destroys its thread's thread-locals before anything else, so this
  // also covers a first launch from a static destructor.
  if (gettid() == getpid()) {
    thread_local const MainThreadEnd end;
    (void)end;
  }
}

/// An OpenCL loader opens a vendor's library only when it is first used.
/// NVIDIA's is built on CUDA, which a program may link and never start.
bool isStartedDriver(void *library) {
  Dl_info origin{};
  if (const void *entry = dlsym(library, "clGetExtensionFunctionAddress");
      entry && dladdr(entry, &origin) &&
      !std::string_view(basename(origin.dli_fname)).starts_with("libOpenCL"))
    return true;
  constexpr int notInitialized = 3;
  auto *start = reinterpret_cast<int (*)(unsigned)>(dlsym(library, "cuInit"));
  return start && start(0) == notInitialized;
}

} // namespace

void noteDriverInUse() {
  driverInUse = true;
  std::atexit(noteExit);
}

void ExitWatch::renew() {
  __cxxabiv1::__cxa_atexit(
      [](void *watch) {
        if (!static_cast<ExitWatch *>(watch)->isWithdrawn)
          noteExit();
      },
      this, this);
}

ExitWatch::~ExitWatch() {
  isWithdrawn = true;
  __cxxabiv1::__cxa_finalize(this);
}

bool inheritsOpenCLDriver() {
  std::vector<std::string> paths;
  forEachLoadedObject([&](const LoadedObject &object) {
    if (paths.size() < inheritedObjects)
      paths.emplace_back(object.path);
  });
  return std::ranges::any_of(paths, [](const std::string &path) {
    const std::unique_ptr<void, int (*)(void *)> library(
        dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD), dlclose);
    return library && isStartedDriver(library.get());
  });
}

bool isExiting() { return exiting; }
bool isForkedFromDriverUser() { return forked; }

void checkNotForked() {
  if (forked)
    throw Failure("a process cannot use a device after fork() from one that "
                  "already did");
}

} // namespace tornado
