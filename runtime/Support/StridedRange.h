#ifndef TORNADO_RUNTIME_SUPPORT_STRIDEDRANGE_H
#define TORNADO_RUNTIME_SUPPORT_STRIDEDRANGE_H

#include "Support/Range.h"

#include <optional>
#include <span>

namespace tornado {

/// Runs of bytes at regular distances, such as a column or a grid's interior.
class StridedRange {
public:
  struct Axis {
    std::uint64_t stride, count;
    bool operator==(const Axis &) const = default;
  };

  /// `first`, repeated along each axis. Nothing if the repeats interleave.
  static std::optional<StridedRange> of(Range first, std::vector<Axis> axes);

  Range hull() const { return {begin, begin + extentOf(axes)}; }

  /// Calls `visit` with the part of each run that lies in the window, in order.
  template <typename Visit>
  void forEachRun(Range window, Visit visit) const {
    walk(begin, axes, window, visit);
  }

  bool operator==(const StridedRange &) const = default;

private:
  std::uint64_t extentOf(std::span<const Axis> inner) const;

  template <typename Visit>
  void walk(std::uint64_t start, std::span<const Axis> inner, Range window,
            Visit &visit) const {
    if (inner.empty()) {
      if (const Range run = window.intersect({start, start + width});
          !run.empty())
        visit(run);
      return;
    }
    const auto [stride, count] = inner.back();
    const std::uint64_t end =
        std::min(window.end, start + (count - 1) * stride + 1);
    if (window.begin > start)
      start += (window.begin - start) / stride * stride;
    for (; start < end; start += stride)
      if (inner.size() > 1)
        walk(start, inner.first(inner.size() - 1), window, visit);
      else if (start + width > window.begin)
        visit(window.intersect({start, start + width}));
  }

  std::uint64_t begin = 0, width = 0;
  /// Each stride steps over all that the earlier axes reach.
  std::vector<Axis> axes;
};

} // namespace tornado

#endif // TORNADO_RUNTIME_SUPPORT_STRIDEDRANGE_H
