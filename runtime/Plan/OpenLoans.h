#ifndef TORNADO_RUNTIME_PLAN_OPENLOANS_H
#define TORNADO_RUNTIME_PLAN_OPENLOANS_H

#include "Support/RangeSet.h"

#include <functional>
#include <memory>

namespace tornado {

/// Unknown code in a task may read any buffer, so the user's arrays must show
/// the plan's results. But it may well be a log line, which must change
/// nothing. So the results are only lent, unless host code changes or uses
/// them.
class OpenLoans {
public:
  /// Stores the results in a range over the copy of it that starts at `host`.
  using Fetch = std::function<void(Range, std::uint64_t host)>;

  /// Shows the results in a part of a buffer.
  void lend(Range buffer, Range part, const Fetch &fetch);
  bool overlaps(Range range) const;

  /// Leaves the results where they are: in a range, or in the buffers that it
  /// meets.
  void drop(Range range);
  void dropBuffers(Range range);
  /// Likewise for those of the buffers that the host has changed. Returns them.
  std::vector<Range> dropChanged(Range range);

  /// Calls `keep` for each part that is lent, and puts the user's bytes back.
  void takeBack(const std::function<void(Range)> &keep);

private:
  struct Loan {
    Range buffer;
    RangeSet parts;
    /// For the whole buffer, but set only in those parts.
    std::unique_ptr<std::byte[]> users, shown;
  };

  std::vector<Loan> loans;
};

} // namespace tornado

#endif // TORNADO_RUNTIME_PLAN_OPENLOANS_H
