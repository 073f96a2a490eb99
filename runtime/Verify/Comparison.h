// Compares what a device computed with what the original loop has just left in
// memory, and describes the first difference that rounding does not explain.

#ifndef TORNADO_RUNTIME_VERIFY_COMPARISON_H
#define TORNADO_RUNTIME_VERIFY_COMPARISON_H

#include "Launch/PreparedLaunch.h"
#include "Verify/Snapshot.h"

namespace tornado {

/// A scalar that the stub stored after the launch.
struct StoredResult {
  const char *name;
  Range range;
  bool isFloat;
  std::uint64_t before = 0, onDevice = 0;
};

/// What is known of the terms of a loop's sums. Rounding grows with those,
/// however small the sum is.
struct Terms {
  /// No race can be behind a difference.
  bool isRaceFree = false;
  /// See findLargestTerm.
  double largest = 0;
  /// The result slots of runs of some of its iterations.
  std::vector<std::uint64_t> partialResults = {};
};

/// The largest float that a loop is about to read, or a product of two such.
double findLargestTerm(const PreparedLaunch &launch);

/// Up to 8 bytes of host memory.
std::uint64_t bitsAt(Range range);

std::optional<std::string> findDifference(const PreparedLaunch &launch,
                                          const Snapshot &onDevice,
                                          const Terms &terms);

std::optional<std::string> findDifference(const PreparedLaunch &launch,
                                          const StoredResult &result,
                                          const Terms &terms);

} // namespace tornado

#endif // TORNADO_RUNTIME_VERIFY_COMPARISON_H
