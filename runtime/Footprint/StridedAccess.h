// The addresses of an access with a linear form, and when two such sets meet.

#ifndef TORNADO_RUNTIME_FOOTPRINT_STRIDEDACCESS_H
#define TORNADO_RUNTIME_FOOTPRINT_STRIDEDACCESS_H

#include "Footprint/Bounds.h"
#include "Support/Range.h"

#include <functional>
#include <optional>

namespace tornado {

/// `width` bytes at base + sum of stride * counter, for 0 <= counter < count.
struct StridedAccess {
  struct Axis {
    abi::U32 counter;
    std::int64_t stride;
    std::int64_t count;
    bool operator==(const Axis &) const = default;
  };

  std::int64_t base = 0;
  std::uint32_t width = 0;
  std::vector<Axis> axes;

  /// Empty when an end lies outside the address space.
  std::optional<Range> hull() const;

  /// Whether the accesses cover their hull.
  bool isDense() const;

  /// Whether it is plain that no two of its points share a byte.
  bool visitsOnce() const;

  bool operator==(const StridedAccess &) const = default;

  /// The axis of a counter; its stride is zero if the counter has no effect.
  Axis axis(abi::U32 counter) const;
};

/// A value for each counter.
using Point = std::vector<std::int64_t>;

inline bool anyPair(const Point &, const Point &) { return true; }

enum class Verdict : std::uint8_t { No, Yes, Unknown };

/// Looks for a point of each pattern such that they share a byte and differ in
/// one of the `dimensions`, whose trip counts these are. With no dimensions,
/// any shared byte counts. `confirm` says whether such a pair really runs.
/// The work is bounded; `Unknown` means that it ran out.
Verdict
findCollision(const StridedAccess &first, const StridedAccess &second,
              std::span<const std::int64_t> dimensions,
              const std::function<bool(const Point &, const Point &)> &confirm);

} // namespace tornado

#endif // TORNADO_RUNTIME_FOOTPRINT_STRIDEDACCESS_H
