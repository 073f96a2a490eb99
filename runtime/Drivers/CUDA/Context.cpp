#include "Drivers/CUDA/Context.h"

#include "Drivers/Host/DriverCall.h"
#include "Support/Failure.h"

namespace tornado::cuda {
namespace {

struct ThreadState {
  /// Known to be current. It may be null though one is.
  const Context *entered = nullptr;
  unsigned depth = 0;
  int programsCaptureMode = 0;
};

thread_local ThreadState thread;

void relaxCaptures() {
  constexpr int relaxed = 2;
  if (thread.depth == 0) {
    thread.programsCaptureMode = relaxed;
    check(api().cuThreadExchangeStreamCaptureMode(&thread.programsCaptureMode),
          "entering the context");
  }
  ++thread.depth;
}

void restoreCaptures() {
  if (--thread.depth == 0)
    api().cuThreadExchangeStreamCaptureMode(&thread.programsCaptureMode);
}

struct RelaxedCaptures {
  RelaxedCaptures() { relaxCaptures(); }
  ~RelaxedCaptures() { restoreCaptures(); }
};

void popContext() {
  ContextHandle left = nullptr;
  api().cuCtxPopCurrent_v2(&left);
}

/// A driver may list a GPU and yet load no PTX: the GPU is too old, or a
/// container lacks the driver's compiler.
void checkLoadsPtx() {
  constexpr const char *empty = ".version 6.0\n.target sm_60\n"
                                ".address_size 64\n"
                                ".visible .entry empty()\n{\nret;\n}\n";
  ModuleHandle module = nullptr;
  check(api().cuModuleLoadDataEx(&module, empty, 0, nullptr, nullptr),
        "loading PTX");
  api().cuModuleUnload(module);
}

/// It needs no context, and gives zero for an address that is no allocation's.
Result readBufferId(Address address, unsigned long long &id) {
  void *answer = &id;
  return api().cuPointerGetAttributes(1, &attribute::bufferId, &answer,
                                      address);
}

} // namespace

bool Context::enter() {
  if (thread.entered == this)
    return false;
  if (!isOpen.load(std::memory_order_acquire))
    open();
  if (wasReset())
    throw Failure("the GPU has been reset");
  const RelaxedCaptures captures;
  check(api().cuCtxPushCurrent_v2(handle), "entering the context");
  ++thread.depth;
  thread.entered = this;
  return true;
}

void Context::leave() noexcept {
  thread.entered = nullptr;
  popContext();
  restoreCaptures();
}

void Context::open() {
  const std::scoped_lock lock(opening);
  if (!problem.empty())
    throw Failure(problem);
  if (isOpen)
    return;
  try {
    const DriverCall call(DriverCall::Starting);
    const RelaxedCaptures captures;
    create();
  } catch (const Failure &failure) {
    problem = failure.what();
    throw Failure(problem);
  }
  noteDriverInUse();
  isOpen = true;
}

void Context::create() {
  constexpr const char *action = "creating a context";
  check(api().cuDevicePrimaryCtxRetain(&handle, device), action);
  bool isPushed = false;
  try {
    check(api().cuCtxPushCurrent_v2(handle), action);
    isPushed = true;
    checkLoadsPtx();
    check(api().cuMemAlloc_v2(&witness, 1), action);
    check(readBufferId(witness, witnessId), action);
  } catch (const Failure &) {
    if (isPushed)
      popContext();
    api().cuDevicePrimaryCtxRelease_v2(device);
    throw;
  }
  popContext();
}

/// Any other failure shows again in what follows.
bool Context::wasReset() {
  if (isReset || !isOpen.load(std::memory_order_acquire))
    return isReset;
  if (unsigned long long id = 0;
      readBufferId(witness, id) == 0 && id != witnessId)
    isReset = true;
  return isReset;
}

} // namespace tornado::cuda
