#ifndef TORNADO_RUNTIME_RESIDENCY_PROMISES_H
#define TORNADO_RUNTIME_RESIDENCY_PROMISES_H

#include "Support/RangeSet.h"

#include <array>
#include <atomic>

namespace tornado {

/// Where host code has been told that it may make one kind of access without
/// asking again. That holds until its thread's next launch.
class Promises {
public:
  /// Code that cannot keep its answers asks about the same few arrays in turn.
  Range recall(Range range) const {
    for (const Range gap : recent)
      if (gap.begin <= range.begin && range.end <= gap.end)
        return gap;
    return {};
  }

  /// A signal handler finds each entry empty or whole.
  void remember(Range gap) {
    Range &entry = recent[next++ % recent.size()];
    entry.end = 0;
    std::atomic_signal_fence(std::memory_order_seq_cst);
    entry.begin = gap.begin;
    std::atomic_signal_fence(std::memory_order_seq_cst);
    entry.end = gap.end;
  }

  void withdraw() {
    recent = {};
    inSpans.remove(allAddresses);
  }

  /// All that were made about the spans of device copies.
  RangeSet inSpans;

private:
  std::array<Range, 8> recent{};
  unsigned next = 0;
};

} // namespace tornado

#endif // TORNADO_RUNTIME_RESIDENCY_PROMISES_H
