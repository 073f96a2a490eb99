// Divides a loop's iterations into batches whose data fits a device. An array
// of which each batch needs only a part is *split*; the others are kept whole.

#ifndef TORNADO_RUNTIME_LAUNCH_BATCHSPLIT_H
#define TORNADO_RUNTIME_LAUNCH_BATCHSPLIT_H

#include "Launch/PreparedLaunch.h"
#include "Support/Failure.h"

namespace tornado {

/// The message names the access that is in the way.
class CannotSplit : public Failure {
public:
  explicit CannotSplit(const std::string &cause)
      : Failure("it cannot be split into batches: " + cause) {}
};

struct BatchLimits {
  /// The most bytes of one split array in a batch.
  std::uint64_t window = UINT64_MAX;
  /// The most bytes on a device at once.
  std::uint64_t budget = UINT64_MAX;
  /// How many batches a device may hold at once: one on its way in, one in the
  /// kernel, and one on its way out.
  unsigned depth = 3;
};

struct Batch {
  Batch(const PreparedLaunch &whole, const Box &box);
  Batch(const Batch &) = delete;

  const LoopCall call;
  Footprint footprint;
  LaunchRecord record;
  /// Its parts of the split arrays, by address.
  std::vector<Range> windows;
};

struct Split {
  /// Throws CannotSplit. It may run the inspector, and changes nothing.
  Split(const PreparedLaunch &launch, BatchLimits limits);

  /// By address.
  std::vector<Range> wholeArrays;
  /// In the order of their iterations, if a result depends on that.
  std::vector<std::unique_ptr<Batch>> batches;
  /// The size of the largest first window of any batch, second window, ...
  std::vector<std::uint64_t> slotSizes;
  /// How many sets of slots fit in the budget.
  unsigned depth = 1;
};

} // namespace tornado

#endif // TORNADO_RUNTIME_LAUNCH_BATCHSPLIT_H
