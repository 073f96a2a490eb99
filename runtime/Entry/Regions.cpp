// The entry points for OpenMP regions that one thread runs.

#include "Abi/Fallback.h"
#include "Drivers/Host/Process.h"
#include "Drivers/Host/Turns.h"
#include "Drivers/Registry.h"
#include "Residency/State.h"
#include "Support/Failure.h"
#include "Support/Offload.h"
#include "Support/Options.h"

using namespace tornado;

static void flush() {
  const RuntimeScope scope;
  residency::flush();
}

/// The region's loops would run on one thread if there were no device.
static bool hasDevice() try {
  const RuntimeScope scope;
  const HostStateGuard guard;
  selectDevice();
  return true;
} catch (const Failure &failure) {
  if (Options::get().fallback == FallbackPolicy::Error)
    stopProgram(failure.what());
  if (Options::get().fallback == FallbackPolicy::Warn)
    printDiagnostic(concat("tornado: warning: OpenMP regions run on the host: ",
                           failure.what(), "\n"));
  return false;
}

bool tornado_takes_region(bool isInstrumented) noexcept try {
  if (isInterrupting() || isExiting() || isForkedFromDriverUser() ||
      offloadMode(isInstrumented) == Offload::Never)
    return false;
  static const bool isPossible = hasDevice();
  return isPossible;
} catch (const std::exception &error) {
  stopProgram(error.what());
}

void tornado_begin_turns(int size, void (*member)(void *),
                         void *argument) noexcept try {
  Turns::own().begin(size, [member, argument] {
    const auto *function = reinterpret_cast<const void *>(member);
    if (!residency::prefixOf(function))
      flush();
    tornado_thread.token = function;
    member(argument);
  });
} catch (const std::exception &error) {
  stopProgram(error.what());
}

void tornado_pass_turn(bool isLast) noexcept {
  const bool mayHold = residency::isCalledWithToken(
      reinterpret_cast<const void *>(&tornado_pass_turn));
  isLast ? Turns::own().end() : Turns::own().pass();
  if (!mayHold)
    flush();
}

int tornado_team_member() noexcept { return Turns::own().member; }

int tornado_team_size() noexcept { return Turns::own().size; }
