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

/// Exit handlers that note the exit, and are withdrawn when this is destroyed.
class ExitWatch {
public:
  ExitWatch() = default;
  ~ExitWatch();
  ExitWatch(const ExitWatch &) = delete;
  ExitWatch &operator=(const ExitWatch &) = delete;

  /// Has isExiting become true before any exit handler so far runs.
  void renew();

private:
  bool isWithdrawn = false;
};

bool isExiting();

/// A forked child inherits a driver's locks and none of its threads.
bool isForkedFromDriverUser();
/// Throws Failure in such a child.
void checkNotForked();

/// Whether other code had started OpenCL before this process was forked. CUDA
/// needs no such test, since it refuses the child itself.
bool inheritsOpenCLDriver();

} // namespace tornado

#endif // TORNADO_RUNTIME_DRIVERS_HOST_PROCESS_H
