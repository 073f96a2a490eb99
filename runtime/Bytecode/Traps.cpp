#include "Bytecode/DeviceLog.h"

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

} // namespace

void noteTrap(const abi::Loop &loop, abi::U64 report) {
  const std::scoped_lock lock(reports().mutex);
  reports().byLoop.try_emplace(&loop, report);
}

std::optional<abi::U64> takeTrap(const abi::Loop &loop) {
  const std::scoped_lock lock(reports().mutex);
  const auto found = reports().byLoop.extract(&loop);
  return found ? std::optional(found.mapped()) : std::nullopt;
}

} // namespace tornado
