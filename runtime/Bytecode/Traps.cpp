// A launch only notes the trap that its kernel reached. The stub then ends the
// program, when the runtime holds no lock that an exit handler might need.

#include "Bytecode/DeviceLog.h"

#include <cstdlib>
#include <map>
#include <mutex>

namespace tornado {
namespace {

struct Reports {
  std::mutex mutex;
  std::map<const abi::Loop *, abi::U64> byLoop;
};

Reports &reports() {
  static auto *const all = new Reports;
  return *all;
}

abi::U64 fieldOf(abi::U64 report, abi::TrapShift start, abi::TrapShift end) {
  return report % (abi::U64{1} << end) >> start;
}

} // namespace

void noteTrap(const abi::Loop &loop, abi::U64 report) {
  const std::scoped_lock lock(reports().mutex);
  reports().byLoop.try_emplace(&loop, report);
}

} // namespace tornado

using namespace tornado;

void tornado_end_if_trapped(const abi::Loop *loop) noexcept {
  std::unique_lock lock(reports().mutex);
  const auto found = reports().byLoop.extract(loop);
  lock.unlock();
  if (!found)
    return;
  const abi::U64 report = found.mapped();
  const char *message =
      loop->traps[fieldOf(report, abi::SiteShift, abi::IterationShift)];
  const auto ending = static_cast<abi::Ending>(
      fieldOf(report, abi::EndingShift, abi::SiteShift));
  const auto status =
      static_cast<int>(fieldOf(report, abi::StatusShift, abi::EndingShift));
  if (ending == abi::Ending::Error)
    stopProgram(message);
  if (tornado_thread.holds)
    tornado_thread.hooks->release();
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
