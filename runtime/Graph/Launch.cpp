// The entry points that stubs call.

#include "Bytecode/DeviceLog.h"
#include "Bytecode/Interpreter.h"
#include "Drivers/Host/Fallback.h"
#include "Drivers/Host/Process.h"
#include "Drivers/Registry.h"
#include "Graph/KernelCache.h"
#include "Graph/Scheduler.h"

#include <cerrno>
#include <cfenv>

namespace tornado {
namespace {

constexpr abi::U32 firstLogWords = 1 << 17;
constexpr abi::U32 maxLogWords = 1 << 29;

struct LoopState {
  KernelCache kernels;
  std::atomic<bool> warned = false;
  std::atomic<bool> hasRun = false;
  std::atomic<abi::U32> logWords = firstLogWords;
};

/// Kept in the stub's storage, not in a table keyed by address, because another
/// library may be loaded where an unloaded one was.
LoopState &stateOf(const abi::Loop &loop) {
  const std::atomic_ref<void *> slot(*loop.state);
  void *state = slot.load();
  if (!state) {
    auto fresh = std::make_unique<LoopState>();
    if (slot.compare_exchange_strong(state, fresh.get()))
      state = fresh.release();
  }
  return *static_cast<LoopState *>(state);
}

/// Drivers set errno and the floating-point environment; the loop does not.
class HostStateGuard {
public:
  HostStateGuard() { std::fegetenv(&environment); }
  ~HostStateGuard() {
    std::fesetenv(&environment);
    errno = savedErrno;
  }
  HostStateGuard(const HostStateGuard &) = delete;
  HostStateGuard &operator=(const HostStateGuard &) = delete;

private:
  int savedErrno = errno;
  std::fenv_t environment{};
};

/// Null, after one warning for the whole process, when there is no device.
DeviceDriver *findDevice(const abi::Loop &loop) {
  static std::atomic<bool> warned;
  try {
    if (isForkedFromDriverUser())
      throw Failure("a process cannot use a device after fork() from one that "
                    "already did");
    return &selectDevice(
        std::ranges::any_of(loop.variants, &abi::Variant::openclSource),
        std::ranges::any_of(loop.variants, &abi::Variant::ptxSource));
  } catch (const Failure &failure) {
    fallBackToHost(loop, failure.what(), warned);
    return nullptr;
  }
}

void execute(LaunchRecord &record, DeviceDriver &device, LoopState &state) {
  while (true) {
    record.logWords = record.call.loop.print ? state.logWords.load() : 0;
    const Program program = compileToBytecode(record, device.info);
    verify(program);
    try {
      return interpret(program, device);
    } catch (const LogOverflow &) {
      if (record.logWords >= maxLogWords)
        throw;
      state.logWords = record.logWords * 8;
    } catch (const Failure &) {
      // OpenCL may report a lack of memory at first use, not at allocation.
      if (!device.pool.trim())
        throw;
    }
  }
}

bool launch(const abi::Loop &loop, const abi::U64 *values, abi::U64 *results) {
  const LoopCall call(loop, values);
  if (call.iterations == 0)
    return false;
  DeviceDriver *device = findDevice(loop);
  if (!device)
    return false;
  checkCapabilities(loop, device->info);
  if (std::fegetround() != FE_TONEAREST)
    throw Failure("the program has changed the rounding mode");

  const Footprint footprint = findFootprint(call);
  const abi::Variant &variant = chooseVariant(
      call, footprint, checkDependences(call, footprint), device->info);
  LaunchRecord record{call, MemoryUse(call, footprint)};
  record.results = results;

  LoopState &state = stateOf(loop);
  const DeviceLock lock(*device);
  const char *source = device->info.backend == Backend::OpenCL
                           ? variant.openclSource
                           : variant.ptxSource;
  record.kernel = &state.kernels.get(*device, source, variant.kernel);
  if (variant.finishKernel)
    record.finishKernel =
        &state.kernels.get(*device, source, variant.finishKernel);
  fitGeometry(record, variant, device->info);
  execute(record, *device, state);
  if (!state.hasRun.exchange(true))
    noteDriverInUse();
  return true;
}

/// Runs `attempt`, and turns what it throws into a fallback or a stop.
template <typename Attempt>
bool guarded(const abi::Loop &loop, Attempt attempt) noexcept {
  try {
    if (loop.version > TORNADO_ABI_VERSION)
      throw Error(concat("this program was built by a newer tornado-cc (stub "
                         "version ",
                         loop.version, ") than libtornado supports (",
                         TORNADO_ABI_VERSION, "); update the runtime"));
    if (isExiting())
      return false;
    const HostStateGuard guard;
    try {
      return attempt();
    } catch (const Failure &failure) {
      fallBackToHost(loop, failure.what(), stateOf(loop).warned);
    } catch (const std::bad_alloc &) {
      fallBackToHost(loop, "the host is out of memory", stateOf(loop).warned);
    }
    return false;
  } catch (const std::exception &error) {
    stopProgram(error.what());
  }
}

} // namespace
} // namespace tornado

using namespace tornado;

bool tornado_launch(const abi::Loop *loop, const abi::U64 *values,
                    abi::U64 *results) noexcept {
  return guarded(*loop, [&] { return launch(*loop, values, results); });
}

void tornado_decline(const abi::Loop *loop, const char *cause) noexcept {
  guarded(*loop, [&]() -> bool { throw Failure(cause); });
}
