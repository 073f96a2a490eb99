// Keeps what a driver does to a process from the program.

#ifndef TORNADO_RUNTIME_DRIVERS_HOST_DRIVERCALL_H
#define TORNADO_RUNTIME_DRIVERS_HOST_DRIVERCALL_H

#include "Drivers/Host/Leaks.h"
#include "Drivers/Host/Process.h"
#include "Drivers/Host/RandomNumbers.h"
#include "Drivers/Host/SlowNotice.h"
#include "Drivers/Host/Threads.h"

namespace tornado {

/// Goes round each call in which a driver may start up or compile. Drivers then
/// install signal handlers and stacks, start threads, run children, and draw
/// random numbers. It takes some 150 system calls and holds signals back, so no
/// repeated launch, and no wait for a kernel, belongs in one.
class DriverCall {
public:
  enum Kind : std::uint8_t {
    /// Loading a driver, or making a context or a queue.
    Starting,
    /// A build, or a kernel's first launch. Throws Failure once the process has
    /// begun to exit.
    Compiling,
  };

  explicit DriverCall(Kind kind);
  ~DriverCall();
  DriverCall(const DriverCall &) = delete;
  DriverCall &operator=(const DriverCall &) = delete;

  /// Waits for those of other threads, since exit() is about to destroy what
  /// they use. It gives up in the end: the driver may itself have called
  /// exit().
  static void awaitOthers();

private:
  const Kind kind;
  IgnoredLeaks leaks;
  HostStateGuard state;
  SignalBlock signals;
  SignalStackGuard stack;
  std::optional<SpareRandomState> randomState;
  std::optional<HelperThreadScope> helpers;
  std::optional<SlowNotice> notice;
};

} // namespace tornado

#endif // TORNADO_RUNTIME_DRIVERS_HOST_DRIVERCALL_H
