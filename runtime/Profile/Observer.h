#ifndef TORNADO_RUNTIME_PROFILE_OBSERVER_H
#define TORNADO_RUNTIME_PROFILE_OBSERVER_H

#include <set>
#include <string>

namespace tornado {

class Profile;

/// Whose work is being done, and who watches it.
struct Observer {
  /// Null outside plans.
  const std::string *task = nullptr;
  Profile *profile = nullptr;
  bool threadInfo = false;
  /// If set, kernel sources that are not in it are printed and added.
  std::set<const char *> *printedKernels = nullptr;

  /// For loops outside plans, as the environment says.
  static const Observer &ofProcess();
};

} // namespace tornado

#endif // TORNADO_RUNTIME_PROFILE_OBSERVER_H
