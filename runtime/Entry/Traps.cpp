// A launch only notes the trap that its kernel reached. The stub then ends the
// program, when the runtime holds no lock that an exit handler might need.

#include "Bytecode/DeviceLog.h"
#include "tornado/AbiCalls.h"

#include <cstdlib>

using namespace tornado;

void tornado_end_if_trapped(const abi::Loop *loop) noexcept {
  const std::optional<abi::U64> found = takeTrap(*loop);
  if (!found)
    return;
  const auto [message, ending, status, iteration] = Trap(*loop, *found);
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
