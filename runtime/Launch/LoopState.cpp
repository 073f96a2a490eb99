#include "Launch/LoopState.h"

#include "Abi/Images.h"
#include "Bytecode/Interpreter.h"
#include "Drivers/Host/FloatingPoint.h"
#include "Drivers/Registry.h"
#include "Summary/Summary.h"
#include "Support/Failure.h"

#include <cxxabi.h>

namespace tornado {

static std::atomic<LoopState *> unloaded;

LoopState &LoopState::of(const abi::Loop &loop) {
  const std::atomic_ref<void *> slot(*loop.state);
  void *state = slot.load();
  if (state)
    return *static_cast<LoopState *>(state);
  const auto fresh = std::make_shared<LoopState>();
  if (!slot.compare_exchange_strong(state, fresh.get()))
    return *static_cast<LoopState *>(state);
  fresh->slot = loop.state;
  fresh->self = fresh;
  // exit() calls this handler too, while other threads may still launch. It
  // runs the later one first, which tells the two apart.
  __cxxabiv1::__cxa_atexit(noteUnload, fresh.get(), loop.library);
  fresh->exitWatch->renew();
  fresh->isWatched = true;
  return *fresh;
}

/// It must not wait for a device: dlclose holds a lock that a driver needs to
/// load a kernel.
void LoopState::noteUnload(void *given) {
  auto &state = *static_cast<LoopState *>(given);
  if (isExiting() || !state.isWatched)
    return;
  // The library's remaining destructors may run the loop again.
  std::atomic_ref(*state.slot).compare_exchange_strong(given, nullptr);
  state.exitWatch.reset();
  state.nextUnloaded = unloaded;
  while (!unloaded.compare_exchange_weak(state.nextUnloaded, &state)) {
  }
}

void LoopState::freeUnloaded() {
  if (!unloaded.load(std::memory_order_relaxed) || isForkedFromDriverUser())
    return;
  const HostStateGuard guard;
  for (LoopState *next = unloaded.exchange(nullptr); next;) {
    const std::shared_ptr<LoopState> state = std::move(next->self);
    next = state->nextUnloaded;
    try {
      // A launch whose results were freed may still be running.
      if (DeviceDriver *device = state->device) {
        const DeviceLock lock(*device);
        Interpreter::of(*device).queue->wait();
      }
    } catch (const Failure &) {
      // A device that has failed runs nothing.
      continue;
    }
  }
}

void LoopState::noteRun() {
  if (!hasRun.exchange(true))
    exitWatch->renew();
}

DeviceDriver &defaultDeviceFor(const abi::Loop &loop) {
  checkNotForked();
  std::atomic<DeviceDriver *> &device = LoopState::of(loop).device;
  try {
    if (!device) {
      const summary::Charge charge(summary::Column::Build, &loop);
      device = &selectDevice(codeOf(loop));
    }
  } catch (const Failure &failure) {
    throw NoDevice(failure.what());
  }
  return device.load()->current();
}

void checkProcess(const abi::Loop *loop) {
  checkNotForked();
  if (const char *obstacle = floatingPointObstacle(loop))
    throw Failure(obstacle);
}

} // namespace tornado
