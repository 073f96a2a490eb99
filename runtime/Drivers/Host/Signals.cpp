#include "Drivers/Host/Signals.h"

#include <ctime>

#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

namespace tornado {

SignalBlock::SignalBlock() {
  sigset_t blocked;
  sigfillset(&blocked);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS})
    sigdelset(&blocked, fault);
  pthread_sigmask(SIG_BLOCK, &blocked, &mask);
}

static void reinstate(int number, const struct sigaction &action) {
  sigaction(number, &action, nullptr);
  // The C library adds a flag, which a signal that was never set lacks.
  const std::array<std::uintptr_t, 4> untouched{
      reinterpret_cast<std::uintptr_t>(action.sa_handler)};
  if (action.sa_flags == 0 &&
      (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN))
    syscall(SYS_rt_sigaction, number, untouched.data(), nullptr, 8);
}

SignalActions::SignalActions() {
  for (int number = 1; number < NSIG; ++number)
    sigaction(number, nullptr, &actions[number]);
}

void SignalActions::restore(
    const std::function<bool(std::uintptr_t)> &isForeign) {
  for (int number = 1; number < NSIG; ++number) {
    struct sigaction now{}, &before = actions[number];
    sigaction(number, nullptr, &now);
    if (now.sa_handler == before.sa_handler && now.sa_flags == before.sa_flags)
      continue;
    if (isForeign(reinterpret_cast<std::uintptr_t>(now.sa_handler)))
      reinstate(number, before);
    else
      before = now;
  }
}

static std::optional<siginfo_t> takeChildSignal() {
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, SIGCHLD);
  siginfo_t info{};
  const timespec now{};
  if (sigtimedwait(&only, &info, &now) != SIGCHLD)
    return std::nullopt;
  return info;
}

PrivateChildren::PrivateChildren() : pending(takeChildSignal()) {
  sigaction(SIGCHLD, nullptr, &action);
  knownChild = peek().si_pid;
  const struct sigaction plain{};
  sigaction(SIGCHLD, &plain, nullptr);
}

PrivateChildren::~PrivateChildren() {
  takeChildSignal();
  // Another thread may have chosen an action meanwhile.
  struct sigaction now{};
  sigaction(SIGCHLD, nullptr, &now);
  if (now.sa_handler == SIG_DFL)
    reinstate(SIGCHLD, action);
  else
    action = now;
  if (const siginfo_t news = peek(); news.si_pid && news.si_pid != knownChild)
    pending = news;
  if (action.sa_handler == SIG_IGN || (action.sa_flags & SA_NOCLDWAIT))
    while (waitpid(-1, nullptr, WNOHANG) > 0) {
    }
  // A thread may send the kernel's kind of details only under its own id. The
  // signal still goes to the whole process.
  if (pending)
    syscall(SYS_rt_sigqueueinfo, gettid(), SIGCHLD, &*pending);
}

siginfo_t PrivateChildren::peek() const {
  siginfo_t info{};
  waitid(P_ALL, 0, &info,
         WEXITED | WNOHANG | WNOWAIT |
             (action.sa_flags & SA_NOCLDSTOP ? 0 : WSTOPPED));
  return info;
}

} // namespace tornado
