// Tells the program's threads from those of the drivers and the runtime.

#ifndef TORNADO_RUNTIME_DRIVERS_HOST_THREADS_H
#define TORNADO_RUNTIME_DRIVERS_HOST_THREADS_H

#include "Drivers/Host/Signals.h"

#include <array>

namespace tornado {

inline constexpr const char *helperName = "tornado-helper";

/// The threads that this one starts meanwhile are helpers: they take no signal,
/// and bear a name by which they are known not to be the program's.
class HelperThreadScope {
public:
  HelperThreadScope();
  ~HelperThreadScope();
  HelperThreadScope(const HelperThreadScope &) = delete;
  HelperThreadScope &operator=(const HelperThreadScope &) = delete;

private:
  SignalBlock signals;
  std::array<char, 16> name{};
};

/// Whether every other thread is a helper, or one of OpenMP's workers that
/// isProgramAlone has met. False in doubt.
bool isOnlyProgramThread();

/// Whether the thread is in an OpenMP team with others.
bool isInThreadTeam();

/// Whether this process came from fork() with no exec(), and has one thread.
bool isLoneForkedThread();

/// Whether the program has no thread of its own but this one.
bool isProgramAlone() noexcept;

} // namespace tornado

#endif // TORNADO_RUNTIME_DRIVERS_HOST_THREADS_H
