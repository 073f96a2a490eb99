// Keeps a process's signals as the program has set them up.

#ifndef TORNADO_RUNTIME_DRIVERS_HOST_SIGNALS_H
#define TORNADO_RUNTIME_DRIVERS_HOST_SIGNALS_H

#include <array>
#include <csignal>
#include <cstdint>
#include <functional>
#include <optional>

namespace tornado {

/// Makes signals wait, or go to another thread. A thread that is started
/// meanwhile never takes one. Faults are left alone, since a blocked one kills.
class SignalBlock {
public:
  SignalBlock();
  ~SignalBlock() { pthread_sigmask(SIG_SETMASK, &mask, nullptr); }
  SignalBlock(const SignalBlock &) = delete;
  SignalBlock &operator=(const SignalBlock &) = delete;

private:
  sigset_t mask{};
};

/// Restores the thread's alternate stack.
class SignalStackGuard {
public:
  SignalStackGuard() { sigaltstack(nullptr, &stack); }
  ~SignalStackGuard() { sigaltstack(&stack, nullptr); }
  SignalStackGuard(const SignalStackGuard &) = delete;
  SignalStackGuard &operator=(const SignalStackGuard &) = delete;

private:
  stack_t stack{};
};

/// What each signal did when this was made.
class SignalActions {
public:
  SignalActions();

  /// Undoes each change since then whose handler `isForeign`.
  void restore(const std::function<bool(std::uintptr_t)> &isForeign);

private:
  std::array<struct sigaction, NSIG> actions{};
};

/// Lets a driver run a child, such as a linker, and wait for it, though the
/// program ignores SIGCHLD or reaps in its handler. The program hears nothing
/// of that child, and hears of its own at the end. It is made and destroyed in
/// a SignalBlock.
class PrivateChildren {
public:
  PrivateChildren();
  ~PrivateChildren();
  PrivateChildren(const PrivateChildren &) = delete;
  PrivateChildren &operator=(const PrivateChildren &) = delete;

private:
  /// The first child with news, which stays to be waited for. Its id may be 0.
  siginfo_t peek() const;

  struct sigaction action{};
  std::optional<siginfo_t> pending;
  pid_t knownChild = 0;
};

} // namespace tornado

#endif // TORNADO_RUNTIME_DRIVERS_HOST_SIGNALS_H
