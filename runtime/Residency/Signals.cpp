#include "Residency/Signals.h"

#include "tornado/AbiCalls.h"

#include <atomic>
#include <bit>
#include <cerrno>
#include <cstdint>

namespace tornado {
namespace {

/// Bit n - 1 stands for signal n.
std::atomic<std::uint64_t> handled;

struct ThreadState {
  volatile std::sig_atomic_t isInside;
  bool isDeferring;
  /// The program's own mask, while signals are deferred.
  sigset_t mask;
};
thread_local ThreadState state;

bool setInside(bool isInside) {
  const bool was = state.isInside;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  state.isInside = isInside;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  return was;
}

/// Says whether `resume` must follow.
bool defer() {
  std::uint64_t numbers = handled.load(std::memory_order_relaxed);
  if (!numbers || state.isDeferring)
    return false;
  sigset_t signals;
  sigemptyset(&signals);
  for (; numbers; numbers &= numbers - 1)
    sigaddset(&signals, std::countr_zero(numbers) + 1);
  pthread_sigmask(SIG_BLOCK, &signals, &state.mask);
  return state.isDeferring = true;
}

void resume() {
  state.isDeferring = false;
  pthread_sigmask(SIG_SETMASK, &state.mask, nullptr);
}

} // namespace

/// Instrumented code doubles `holds` while it is in the C library.
bool isInterrupting() noexcept {
  return state.isInside || tornado_thread.holds > 1;
}

bool hasHandlers() noexcept {
  return handled.load(std::memory_order_relaxed) != 0;
}

RuntimeScope::RuntimeScope() noexcept
    : defers(defer()), wasInside(setInside(true)) {}

RuntimeScope::~RuntimeScope() {
  setInside(wasInside);
  if (defers)
    resume();
}

CallbackScope::CallbackScope(For callee) noexcept
    : wasInside(setInside(false)),
      resumes(callee == For::Task && state.isDeferring) {
  if (resumes)
    resume();
}

CallbackScope::~CallbackScope() {
  if (resumes)
    defer();
  setInside(wasInside);
}

void noteHandler(int number) noexcept {
  // A fault cannot wait.
  for (const int fault :
       {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP})
    if (number == fault)
      return;
  const int savedErrno = errno;
  struct sigaction action = {};
  if (number <= 64 && sigaction(number, nullptr, &action) == 0) {
    const std::uint64_t bit = std::uint64_t{1} << (number - 1);
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN)
      handled &= ~bit;
    else
      handled |= bit;
  }
  errno = savedErrno;
}

} // namespace tornado
