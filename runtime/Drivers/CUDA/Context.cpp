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
  check(api().cuModuleLoadData(&module, empty), "loading PTX");
  api().cuModuleUnload(module);
}

} // namespace

bool Context::enter() {
  if (thread.entered == this)
    return false;
  if (!isOpen.load(std::memory_order_acquire))
    open();
  const RelaxedCaptures captures;
  check(api().cuCtxPushCurrent_v2(handle), "entering the context");
  ++thread.depth;
  thread.entered = this;
  if (isExclusive)
    checkNotReset();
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
  check(isExclusive ? api().cuDevicePrimaryCtxRetain(&handle, device)
                    : api().cuCtxCreate_v2(&handle, 0, device),
        action);
  // cuCtxCreate has pushed it.
  bool isPushed = !isExclusive;
  try {
    if (isExclusive) {
      check(api().cuCtxPushCurrent_v2(handle), action);
      isPushed = true;
    }
    checkLoadsPtx();
    if (isExclusive) {
      check(api().cuMemAlloc_v2(&witness, 1), action);
      check(
          api().cuPointerGetAttribute(&witnessId, attribute::bufferId, witness),
          action);
    }
  } catch (const Failure &) {
    if (isPushed)
      popContext();
    if (isExclusive)
      api().cuDevicePrimaryCtxRelease_v2(device);
    else
      api().cuCtxDestroy_v2(handle);
    throw;
  }
  popContext();
}

void Context::checkNotReset() {
  unsigned long long id = ~witnessId;
  const Result result =
      isReset ? 0
              : api().cuPointerGetAttribute(&id, attribute::bufferId, witness);
  if (result == 0 && id == witnessId)
    return;
  leave();
  constexpr Result invalidValue = 1, contextIsDestroyed = 709;
  if (result != invalidValue && result != contextIsDestroyed)
    check(result, "entering the context");
  isReset = true;
  throw Failure("the GPU has been reset, and its exclusive compute mode makes "
                "loops share the program's context");
}

} // namespace tornado::cuda
