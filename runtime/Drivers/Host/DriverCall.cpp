#include "Drivers/Host/DriverCall.h"

#include "Support/Failure.h"
#include "tornado/AbiCalls.h"

#include <atomic>
#include <mutex>
#include <set>
#include <thread>
#include <vector>

#include <dlfcn.h>

namespace tornado {
namespace {

/// From the start of one call until no thread is in any.
struct Period {
  explicit Period(bool isAlone) : isAlone(isAlone) {
    forEachLoadedObject(
        [&](const LoadedObject &object) { earlier.insert(object.base); });
  }

  /// The program has one thread, so each change is a driver's.
  const bool isAlone;
  std::set<std::uintptr_t> earlier;
  PrivateChildren children;
  SignalActions actions;
};

/// Never destroyed, since other threads may be in a call at exit.
struct Calls {
  std::mutex mutex;
  std::atomic<unsigned> count = 0;
  std::optional<Period> period;
  /// The bases of the libraries that have private random numbers.
  std::set<std::uintptr_t> drivers;

  bool isDrivers(const LoadedObject &object) const {
    if (drivers.contains(object.base))
      return true;
    // Other code may have loaded these, which PoCL then puts to work.
    if (period->earlier.contains(object.base))
      return object.path.find("/libLLVM") != std::string_view::npos ||
             object.path.find("/libpocl") != std::string_view::npos;
    bool hasLoops = false;
    object.forEachNote(abi::noteName, TORNADO_ABI_VERSION,
                       [&](const void *) { hasLoops = true; });
    return !hasLoops;
  }
};

Calls &calls() {
  static auto *const all = new Calls;
  return *all;
}

thread_local unsigned ownCalls = 0;

void adoptNewLibraries() {
  std::vector<std::pair<std::string, LoadedObject>> found;
  {
    const std::scoped_lock lock(calls().mutex);
    forEachLoadedObject([&](const LoadedObject &object) {
      if (calls().isDrivers(object) &&
          calls().drivers.insert(object.base).second)
        found.emplace_back(object.path, object);
    });
  }
  // Opening it waits until it is relocated, and keeps it loaded.
  for (const auto &[path, library] : found)
    if (dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD))
      givePrivateRandomNumbers(library);
}

bool isDriversHandler(std::uintptr_t handler) {
  bool found = calls().period->isAlone;
  forEachLoadedObject([&](const LoadedObject &object) {
    found = found || (object.contains(handler) && calls().isDrivers(object));
  });
  return found;
}

} // namespace

DriverCall::DriverCall(Kind kind) : kind(kind) {
  const bool isAlone = isOnlyProgramThread();
  {
    const std::scoped_lock lock(calls().mutex);
    if (!calls().period)
      calls().period.emplace(isAlone);
    ++calls().count;
    // Tested after counting, so that exit() either waits or is seen.
    if (kind == Compiling && isExiting()) {
      if (--calls().count == 0)
        calls().period.reset();
      throw Failure("the process is exiting");
    }
  }
  ++ownCalls;
  // A new thread inherits the rounding mode, the traps and flushing to zero.
  std::fesetenv(FE_DFL_ENV);
  if (isAlone)
    randomState.emplace();
  if (kind == Starting)
    helpers.emplace();
  else
    notice.emplace();
}

DriverCall::~DriverCall() {
  if (kind == Starting)
    adoptNewLibraries();
  dlerror();
  const std::scoped_lock lock(calls().mutex);
  calls().period->actions.restore(isDriversHandler);
  if (--calls().count == 0)
    calls().period.reset();
  --ownCalls;
}

void DriverCall::awaitOthers() {
  using namespace std::chrono_literals;
  for (auto waited = 0ms; calls().count > ownCalls && waited < 20s;
       waited += 1ms)
    std::this_thread::sleep_for(1ms);
}

} // namespace tornado
