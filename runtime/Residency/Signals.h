// A signal handler that is instrumented calls the hooks, and so may find its
// own thread inside the runtime, or inside malloc.
//
// The signals that the program is known to handle wait until the runtime
// returns, so that their handlers see current data, and may exit or jump. For a
// handler that runs even so, the hooks do nothing and loops run on the host.

#ifndef TORNADO_RUNTIME_RESIDENCY_SIGNALS_H
#define TORNADO_RUNTIME_RESIDENCY_SIGNALS_H

#include <csignal>

namespace tornado {

/// Whether the caller may have interrupted code that cannot be entered again.
bool isInterrupting() noexcept;

/// The program has set that signal's action.
void noteHandler(int number) noexcept;

/// Whether it is known to handle any signal.
bool hasHandlers() noexcept;

/// Marks the thread as inside the runtime.
class RuntimeScope {
public:
  RuntimeScope() noexcept;
  ~RuntimeScope();
  RuntimeScope(const RuntimeScope &) = delete;
  RuntimeScope &operator=(const RuntimeScope &) = delete;

private:
  bool defers;
  bool wasInside;
};

/// Lets instrumented code that the runtime calls use the hooks. No device may
/// be locked.
class CallbackScope {
public:
  /// Signals go on waiting for an inspector, which is part of a launch.
  enum class For : bool { Inspector, Task };

  explicit CallbackScope(For callee) noexcept;
  ~CallbackScope();
  CallbackScope(const CallbackScope &) = delete;
  CallbackScope &operator=(const CallbackScope &) = delete;

private:
  bool wasInside;
  bool resumes;
};

} // namespace tornado

#endif // TORNADO_RUNTIME_RESIDENCY_SIGNALS_H
