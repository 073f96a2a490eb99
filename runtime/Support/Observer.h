#ifndef TORNADO_RUNTIME_SUPPORT_OBSERVER_H
#define TORNADO_RUNTIME_SUPPORT_OBSERVER_H

#include <set>
#include <string>

namespace tornado {

struct Sample;

/// Is told of each build, copy and kernel.
class Recorder {
public:
  virtual ~Recorder() = default;
  virtual void add(Sample &&sample) = 0;
};

/// Whose work is being done, and who watches it.
struct Observer {
  /// Null outside plans.
  const std::string *task = nullptr;
  Recorder *profile = nullptr;
  bool threadInfo = false;
  /// If set, kernel sources that are not in it are printed and added.
  std::set<const char *> *printedKernels = nullptr;

  /// For loops outside plans, as the environment says.
  static const Observer &ofProcess();
  /// Says how that gets its recorder, if it needs one. Call it first.
  static void recordProcessWith(Recorder *(*start)());
};

} // namespace tornado

#endif // TORNADO_RUNTIME_SUPPORT_OBSERVER_H
