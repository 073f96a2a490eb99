// The context in which loops run on a GPU, and the handles that belong to it.

#ifndef TORNADO_RUNTIME_DRIVERS_CUDA_CONTEXT_H
#define TORNADO_RUNTIME_DRIVERS_CUDA_CONTEXT_H

#include "Drivers/CUDA/Api.h"

#include <atomic>
#include <memory>
#include <mutex>
#include <string>

namespace tornado::cuda {

/// The runtime's own, not the GPU's primary context. cudaDeviceReset destroys
/// all that is in that one, without notice, and a plan or another thread may
/// have the only copy of some data on the device. Sharing it would pay only if
/// loops took the program's device pointers or streams, which they do not.
///
/// A GPU in exclusive mode has room for one context, which must be the primary
/// one or the program's own CUDA code could not run. There a reset is noticed,
/// and ends the runtime's use of that GPU.
///
/// It is made on first use, and lasts as long as the process.
class Context {
public:
  Context(int device, bool isExclusive)
      : device(device), isExclusive(isExclusive) {}

  /// As DeviceDriver's. Leaving restores the thread's context, or its lack of
  /// one, since the CUDA runtime takes its device from that. Meanwhile the
  /// thread is exempt from the program's stream captures, which by default
  /// forbid allocations and waits on every thread.
  bool enter();
  static void leave() noexcept;

private:
  void open();
  void create();
  void checkNotReset();

  const int device;
  const bool isExclusive;
  std::mutex opening;
  std::atomic<bool> isOpen = false;
  /// Why it could not be opened. It is not tried again.
  std::string problem;
  ContextHandle handle = nullptr;
  /// An allocation in the primary context, and its id, which is never reused.
  Address witness = 0;
  unsigned long long witnessId = 0;
  std::atomic<bool> isReset = false;
};

class ContextScope {
public:
  explicit ContextScope(Context &context) : mustLeave(context.enter()) {}
  ~ContextScope() {
    if (mustLeave)
      Context::leave();
  }
  ContextScope(const ContextScope &) = delete;
  ContextScope &operator=(const ContextScope &) = delete;

private:
  bool mustLeave;
};

/// Owns a handle of the driver's. Any thread may destroy it, in any context.
template <typename Handle>
class Owned {
public:
  /// `create` takes the place for the handle first. The context is entered.
  template <typename Create, typename... Arguments>
  Owned(Context &context, const char *action, Result (*destroy)(Handle),
        Create create, Arguments... arguments)
      : context(context), destroy(destroy) {
    check(create(&handle, arguments...), action);
  }

  ~Owned() {
    try {
      const ContextScope scope(context);
      destroy(handle);
    } catch (const std::exception &) {
      // The handle has gone with its context, and may now be another's.
      return;
    }
  }
  Owned(const Owned &) = delete;
  Owned &operator=(const Owned &) = delete;

  Handle get() const { return handle; }

  Context &context;

private:
  Result (*destroy)(Handle);
  Handle handle{};
};

/// Shared, since a kept graph may outlast the kernels that it names.
struct LoadedModule : Owned<ModuleHandle> {
  using Owned::Owned;
  /// Its loop is gone, so nothing will launch it again.
  std::atomic<bool> isRetired = false;
};

} // namespace tornado::cuda

#endif // TORNADO_RUNTIME_DRIVERS_CUDA_CONTEXT_H
