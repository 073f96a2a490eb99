#ifndef TORNADO_RUNTIME_ABI_ABANDONED_H
#define TORNADO_RUNTIME_ABI_ABANDONED_H

#include "tornado/Abi.h"
#include "tornado/Error.h"

#include <algorithm>
#include <vector>

namespace tornado {

/// A launch has been taken back. The device is sound, and all that the loop
/// reads is as it was.
struct Abandoned : Error {
  Abandoned(abi::Ending ending, const char *cause, abi::U64 iteration = 0)
      : Error(cause), ending(ending), iteration(iteration) {}

  abi::Ending ending;
  abi::U64 iteration;
  /// Unless empty, the launch lacked only these, of which each access has one.
  std::vector<abi::Stray> strays;
};

inline bool hasWindows(const abi::Loop &loop) {
  return std::ranges::any_of(loop.accesses, [](const abi::Access &access) {
    return access.flags & abi::Windowed;
  });
}

} // namespace tornado

#endif // TORNADO_RUNTIME_ABI_ABANDONED_H
