#include "Graph/LoopState.h"

#include "Drivers/Host/Process.h"
#include "Drivers/Registry.h"
#include "Support/Failure.h"

namespace tornado {

LoopState &LoopState::of(const abi::Loop &loop) {
  const std::atomic_ref<void *> slot(*loop.state);
  void *state = slot.load();
  if (!state) {
    auto fresh = std::make_unique<LoopState>();
    if (slot.compare_exchange_strong(state, fresh.get()))
      state = fresh.release();
  }
  return *static_cast<LoopState *>(state);
}

void LoopState::noteRun() {
  if (!hasRun.exchange(true))
    noteDriverInUse();
}

static void checkNotForked() {
  if (isForkedFromDriverUser())
    throw Failure("a process cannot use a device after fork() from one that "
                  "already did");
}

DeviceDriver &defaultDeviceFor(const abi::Loop &loop) {
  checkNotForked();
  return selectDevice(
      std::ranges::any_of(loop.variants, &abi::Variant::openclSource),
      std::ranges::any_of(loop.variants, &abi::Variant::ptxSource));
}

void checkProcess() {
  checkNotForked();
  if (std::fegetround() != FE_TONEAREST)
    throw Failure("the program has changed the rounding mode");
}

} // namespace tornado
