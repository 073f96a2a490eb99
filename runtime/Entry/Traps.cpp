// A launch only notes the trap that its kernel reached. The stub then ends the
// program, when the runtime holds no lock that an exit handler might need.

#include "Bytecode/DeviceLog.h"

#include <cstdlib>

using namespace tornado;

static abi::U64 fieldOf(abi::U64 report, abi::TrapShift start,
                        abi::TrapShift end) {
  return report % (abi::U64{1} << end) >> start;
}

void tornado_end_if_trapped(const abi::Loop *loop) noexcept {
  const std::optional<abi::U64> found = takeTrap(*loop);
  if (!found)
    return;
  const abi::U64 report = *found;
  const char *message =
      loop->traps[fieldOf(report, abi::SiteShift, abi::IterationShift)];
  const auto ending = static_cast<abi::Ending>(
      fieldOf(report, abi::EndingShift, abi::SiteShift));
  const auto status =
      static_cast<int>(fieldOf(report, abi::StatusShift, abi::EndingShift));
  if (ending == abi::Ending::Error)
    stopProgram(message);
  if (tornado_thread.holds)
    tornado_thread.hooks->release(0, nullptr);
  printDiagnostic(concat(
      ending == abi::Ending::Abort ? "tornado: error: " : "tornado: ", message,
      "\n"));
  if (ending == abi::Ending::Exit)
    std::exit(status);
  if (ending == abi::Ending::QuickExit)
    std::quick_exit(status);
  if (ending == abi::Ending::ImmediateExit)
    std::_Exit(status);
  std::abort();
}

void tornado_stop(const char *message) noexcept { stopProgram(message); }
