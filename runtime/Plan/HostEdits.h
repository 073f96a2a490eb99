#ifndef TORNADO_RUNTIME_PLAN_HOSTEDITS_H
#define TORNADO_RUNTIME_PLAN_HOSTEDITS_H

#include "Support/RangeSet.h"

#include <functional>

namespace tornado {

/// Between executions the user may edit an array that the plan does not upload
/// again. If a task's host code then reads it, it must see what the loops see.
/// So the plan's bytes stand in for the edits until the execution ends.
class HostEdits {
public:
  /// Stores the `planBytes` that differ from `userBytes`, which the host had,
  /// and remembers both.
  void setAside(Range host, const std::byte *userBytes,
                const std::byte *planBytes);
  /// The edits there are not to come back.
  void drop(Range range);
  /// Puts back each edit unless the execution has written that word.
  void restore();

private:
  struct Edit {
    std::uint64_t address;
    std::vector<std::byte> users, plans;
  };

  std::vector<Edit> edits;
  RangeSet live;
};

/// Parts of the user's arrays as they were before the plan let code write
/// there.
class HostCopies {
public:
  /// The parts that are there already keep their older copies.
  void add(Range range);
  void drop(Range range) { live.remove(range); }
  bool overlaps(Range range) const { return live.overlaps(range); }
  /// Calls `changed` for each part that differs, and then puts it back.
  void putBack(const std::function<void(Range)> &changed);

private:
  std::vector<std::pair<std::uint64_t, std::vector<std::byte>>> copies;
  RangeSet live;
};

} // namespace tornado

#endif // TORNADO_RUNTIME_PLAN_HOSTEDITS_H
