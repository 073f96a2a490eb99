// The states of a process in which drivers must not be called.

#ifndef TORNADO_RUNTIME_DRIVERS_HOST_PROCESS_H
#define TORNADO_RUNTIME_DRIVERS_HOST_PROCESS_H

#include <cerrno>
#include <cfenv>

namespace tornado {

/// Drivers set errno and the floating-point environment; a loop does not.
class HostStateGuard {
public:
  HostStateGuard() { std::fegetenv(&environment); }
  ~HostStateGuard() {
    std::fesetenv(&environment);
    errno = savedErrno;
  }
  HostStateGuard(const HostStateGuard &) = delete;
  HostStateGuard &operator=(const HostStateGuard &) = delete;

private:
  int savedErrno = errno;
  std::fenv_t environment{};
};

/// Call before a driver is loaded, and after it first does any kind of work.
/// Drivers register exit handlers lazily, and ours must run before theirs.
void noteDriverInUse();

bool isExiting();

/// A forked child inherits a driver's locks and none of its threads.
bool isForkedFromDriverUser();

} // namespace tornado

#endif // TORNADO_RUNTIME_DRIVERS_HOST_PROCESS_H
