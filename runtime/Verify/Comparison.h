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

/// Up to 8 bytes of host memory.
std::uint64_t bitsAt(Range range);

std::optional<std::string> findDifference(const PreparedLaunch &launch,
                                          const Snapshot &onDevice);

std::optional<std::string> findDifference(const PreparedLaunch &launch,
                                          const StoredResult &result);

} // namespace tornado

#endif // TORNADO_RUNTIME_VERIFY_COMPARISON_H
