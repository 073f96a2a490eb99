#include "Plan/Placements.h"

#include "Drivers/Registry.h"
#include "Support/Failure.h"
#include "Support/Options.h"

#include <cstdlib>
#include <set>

#include <unistd.h>

namespace tornado {
namespace {

struct Asked {
  std::mutex mutex;
  std::set<std::string> names;
};

/// Never destroyed, since it is read last of all.
Asked &asked() {
  static auto *const all = new Asked;
  return *all;
}

const pid_t firstProcess = getpid();

[[gnu::destructor]] void reportUnmatched() {
  if (!std::getenv("TORNADO_PLACEMENT") || getpid() != firstProcess)
    return;
  try {
    const std::scoped_lock lock(asked().mutex);
    const std::set<std::string> &known = asked().names;
    for (const auto &[name, id] : Options::get().placements)
      if (!known.contains(name))
        printDiagnostic(concat(
            "tornado: warning: -D", name,
            ".device (TORNADO_PLACEMENT): no graph or task is named '", name,
            "'; ", known.empty() ? "the program made no plan" : "use one of ",
            listOf(known, std::identity()), "\n"));
  } catch (const Error &error) {
    printDiagnostic(concat("tornado: warning: ", error.what(), "\n"));
  }
}

} // namespace

DeviceDriver *placementOf(const std::string &name) {
  const auto &placements = Options::get().placements;
  if (placements.empty())
    return nullptr;
  {
    const std::scoped_lock lock(asked().mutex);
    asked().names.insert(name);
  }
  DeviceDriver *device = nullptr;
  try {
    for (const auto &[placed, id] : placements)
      if (placed == name)
        device = &deviceAt(static_cast<int>(id.backend), id.index);
  } catch (const Error &error) {
    throw Error(
        concat("-D", name, ".device (TORNADO_PLACEMENT): ", error.what()));
  }
  return device;
}

} // namespace tornado
