// The context in which loops run on a GPU, and the handles that belong to it.

#ifndef TORNADO_RUNTIME_DRIVERS_CUDA_CONTEXT_H
#define TORNADO_RUNTIME_DRIVERS_CUDA_CONTEXT_H

#include "Drivers/CUDA/Api.h"

#include <atomic>
#include <memory>
#include <mutex>
#include <string>

namespace tornado::cuda {

/// The GPU's primary context, so that loops can use the program's own memory
/// and streams, and its libraries ours. cudaDeviceReset destroys all that is in
/// it, without notice, so each entry looks for that. It then ends this object's
/// use.
///
/// It is opened on first use, and lasts as long as the process.
class Context {
public:
  explicit Context(int device) : device(device) {}

  /// As DeviceDriver's. Leaving restores the thread's context, or its lack of
  /// one, since the CUDA runtime takes its device from that. Meanwhile the
  /// thread is exempt from the program's stream captures, which by default
  /// forbid allocations and waits on every thread.
  bool enter();
  static void leave() noexcept;

  bool wasReset();
  ContextHandle get() const { return handle; }

  const int device;

private:
  void open();
  void create();

  std::mutex opening;
  std::atomic<bool> isOpen = false;
  /// Why it could not be opened. It is not tried again.
  std::string problem;
  ContextHandle handle = nullptr;
  /// An allocation in it, and its id, which is never reused.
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
