#include "Footprint/StridedAccess.h"

#include <array>
#include <map>
#include <numeric>
#include <tuple>

namespace tornado {
namespace {

Wide magnitude(Wide value) { return value < 0 ? -value : value; }

Wide floorDivide(Wide a, Wide b) {
  return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

Wide ceilDivide(Wide a, Wide b) { return -floorDivide(-a, b); }

/// Solves `low <= sum of stride * unknown <= high` by depth-first search, the
/// largest stride first. For the strides of ordinary arrays that leaves one or
/// two candidates at each level.
class CollisionSearch {
public:
  using Confirm = std::function<bool(const Point &, const Point &)>;

  CollisionSearch(const StridedAccess &first, const StridedAccess &second,
                  std::span<const std::int64_t> dimensions,
                  const Confirm &confirm)
      : dimensions(dimensions), confirm(confirm), counters(dimensions.size()) {
    for (const StridedAccess *pattern : {&first, &second})
      for (const StridedAccess::Axis &axis : pattern->axes)
        counters = std::max<std::size_t>(counters, axis.counter + 1);
    for (abi::U32 counter = 0; counter < counters; ++counter)
      addUnknowns(first.axis(counter), second.axis(counter));
    std::ranges::sort(unknowns, {}, [](const Unknown &unknown) {
      return std::tuple(-magnitude(unknown.stride), unknown.counter,
                        unknown.role);
    });
    Reach reach;
    for (auto unknown = unknowns.rbegin(); unknown != unknowns.rend();
         ++unknown) {
      unknown->rest = reach;
      const Wide a = unknown->stride * unknown->low;
      const Wide b = unknown->stride * unknown->high;
      reach = {reach.low + std::min(a, b), reach.high + std::max(a, b),
               std::gcd(reach.divisor, static_cast<std::uint64_t>(
                                           magnitude(unknown->stride)))};
    }
  }

  Verdict run(Wide low, Wide high) {
    if (search(0, low, high))
      return Verdict::Yes;
    return exhausted() || unconfirmed ? Verdict::Unknown : Verdict::No;
  }

private:
  /// `Difference` is the first point's counter minus the second's, which is
  /// all that matters where their strides are equal.
  enum class Role : std::uint8_t { First, Second, Difference };

  struct Reach {
    Wide low = 0;
    Wide high = 0;
    std::uint64_t divisor = 0;
  };

  struct Unknown {
    abi::U32 counter;
    Role role;
    Wide stride;
    std::int64_t low;
    std::int64_t high;
    /// What the unknowns after this one can add.
    Reach rest = {};
    std::int64_t value = 0;
  };

  static constexpr int maxSteps = 2048;
  static constexpr int maxUnconfirmed = 48;

  void addUnknowns(StridedAccess::Axis a, StridedAccess::Axis b) {
    if (a.counter < dimensions.size())
      a.count = b.count = dimensions[a.counter];
    if (a.stride == b.stride && a.count == b.count) {
      unknowns.push_back(
          {a.counter, Role::Difference, a.stride, 1 - a.count, a.count - 1});
      return;
    }
    unknowns.push_back({a.counter, Role::First, a.stride, 0, a.count - 1});
    unknowns.push_back(
        {b.counter, Role::Second, -Wide(b.stride), 0, b.count - 1});
  }

  bool exhausted() const {
    return steps > maxSteps || unconfirmed > maxUnconfirmed;
  }

  bool search(std::size_t level, Wide low, Wide high) {
    if (level == unknowns.size())
      return low <= 0 && high >= 0 && trySolution();
    Unknown &unknown = unknowns[level];
    const Wide divisor =
        std::gcd(unknown.rest.divisor,
                 static_cast<std::uint64_t>(magnitude(unknown.stride)));
    if (divisor ? ceilDivide(low, divisor) > floorDivide(high, divisor)
                : low > 0 || high < 0)
      return false;

    Wide from = unknown.low, to = unknown.high;
    if (unknown.stride == 0) {
      // Two neighbouring values are enough to tell two iterations apart.
      from = std::max<Wide>(from, 0);
      to = std::min<Wide>(to, 1);
    } else {
      Wide least = low - unknown.rest.high, most = high - unknown.rest.low;
      if (unknown.stride < 0)
        std::swap(least, most);
      from = std::max(from, ceilDivide(least, unknown.stride));
      to = std::min(to, floorDivide(most, unknown.stride));
    }
    for (Wide value = from; value <= to; ++value) {
      ++steps;
      if (exhausted())
        return false;
      unknown.value = static_cast<std::int64_t>(value);
      const Wide taken = unknown.stride * value;
      if (search(level + 1, low - taken, high - taken))
        return true;
    }
    return false;
  }

  /// A difference leaves a choice of position. Guards usually exclude borders
  /// or one half, so this tries both ends and the middle.
  bool trySolution() {
    for (const int halves : {0, 1, 2}) {
      Point first(counters), second(counters);
      for (const Unknown &unknown : unknowns) {
        if (unknown.role != Role::Difference) {
          (unknown.role == Role::First ? first : second)[unknown.counter] =
              unknown.value;
          continue;
        }
        const Wide slack = unknown.high - magnitude(unknown.value);
        const auto shift = static_cast<std::int64_t>(slack * halves / 2);
        first[unknown.counter] =
            std::max<std::int64_t>(unknown.value, 0) + shift;
        second[unknown.counter] = first[unknown.counter] - unknown.value;
      }
      if (!dimensions.empty() &&
          std::ranges::equal(std::span(first).first(dimensions.size()),
                             std::span(second).first(dimensions.size())))
        return false;
      if (confirm(first, second))
        return true;
      ++unconfirmed;
    }
    return false;
  }

  std::span<const std::int64_t> dimensions;
  const Confirm &confirm;
  std::size_t counters;
  std::vector<Unknown> unknowns;
  int steps = 0;
  int unconfirmed = 0;
};

/// The usual case, which needs no search: both accesses move alike between
/// iterations, and each stride steps over all that the smaller ones reach.
bool areNested(const StridedAccess &first, const StridedAccess &second,
               std::span<const std::int64_t> dimensions) {
  Wide low = std::min(first.base, second.base), high = low;
  for (const StridedAccess *pattern : {&first, &second}) {
    Wide begin = pattern->base, end = begin + pattern->width;
    for (const StridedAccess::Axis &axis : pattern->axes)
      if (axis.counter >= dimensions.size())
        (axis.stride < 0 ? begin : end) += Wide(axis.stride) * (axis.count - 1);
    low = std::min(low, begin);
    high = std::max(high, end);
  }
  for (abi::U32 counter = 0; counter < dimensions.size(); ++counter) {
    if (dimensions[counter] == 1)
      continue;
    const std::int64_t stride = first.axis(counter).stride;
    Wide reach = high - low;
    for (const StridedAccess::Axis &other : first.axes)
      if (other.counter != counter && other.counter < dimensions.size() &&
          magnitude(other.stride) <= magnitude(stride))
        reach += magnitude(other.stride) * (dimensions[other.counter] - 1);
    if (stride != second.axis(counter).stride || reach > magnitude(stride))
      return false;
  }
  return !dimensions.empty();
}

/// Makes inner loops with equal strides one loop, which both accesses have.
/// They then touch at least what they did. Two walks down one column would
/// otherwise have the search try every row.
void shareInnerLoops(std::array<StridedAccess, 2> &patterns,
                     abi::U32 dimensions) {
  std::map<std::int64_t, std::array<std::int64_t, 2>> reaches;
  for (const std::size_t side : {0, 1}) {
    auto isInner = [&](const StridedAccess::Axis &axis) {
      return axis.counter >= dimensions;
    };
    for (const StridedAccess::Axis &axis : patterns[side].axes)
      if (isInner(axis) && axis.stride && axis.count > 1) {
        patterns[side].base +=
            std::min<std::int64_t>(axis.stride, 0) * (axis.count - 1);
        reaches[std::abs(axis.stride)][side] += axis.count - 1;
      }
    std::erase_if(patterns[side].axes, isInner);
  }
  abi::U32 counter = dimensions;
  for (const auto &[stride, reach] : reaches) {
    for (const std::size_t side : {0, 1})
      if (reach[side])
        patterns[side].axes.push_back(
            {counter, stride, std::ranges::max(reach) + 1});
    ++counter;
  }
}

Verdict search(const StridedAccess &first, const StridedAccess &second,
               std::span<const std::int64_t> dimensions,
               const CollisionSearch::Confirm &confirm) {
  const Wide distance = Wide(second.base) - first.base;
  return CollisionSearch(first, second, dimensions, confirm)
      .run(distance - first.width + 1, distance + second.width - 1);
}

bool haveUnlikeInnerLoops(const StridedAccess &first,
                          const StridedAccess &second, std::size_t dimensions) {
  return std::ranges::any_of(first.axes, [&](const StridedAccess::Axis &axis) {
    return axis.counter >= dimensions && axis != second.axis(axis.counter);
  });
}

} // namespace

std::optional<Range> StridedAccess::hull() const {
  constexpr Wide limit = Wide(1) << 63;
  Wide low = base, high = Wide(base) + width;
  for (const Axis &axis : axes) {
    const Wide reach = Wide(axis.stride) * (axis.count - 1);
    (reach < 0 ? low : high) += reach;
    if (low < -limit || high >= limit)
      return std::nullopt;
  }
  if (low < 0)
    return std::nullopt;
  return Range{static_cast<std::uint64_t>(low),
               static_cast<std::uint64_t>(high)};
}

bool StridedAccess::visitsOnce() const {
  std::vector<Axis> sorted = axes;
  std::ranges::sort(sorted, {},
                    [](const Axis &axis) { return std::abs(axis.stride); });
  Wide span = width;
  for (const Axis &axis : sorted) {
    if (axis.count > 1 && std::abs(axis.stride) < span)
      return false;
    span += Wide(std::abs(axis.stride)) * (axis.count - 1);
  }
  return true;
}

bool StridedAccess::isDense() const {
  std::vector<Axis> sorted = axes;
  std::sort(sorted.begin(), sorted.end(), [](const Axis &a, const Axis &b) {
    return magnitude(a.stride) < magnitude(b.stride);
  });
  Wide covered = width;
  for (const Axis &axis : sorted) {
    if (axis.count > 1 && magnitude(axis.stride) > covered)
      return false;
    covered += magnitude(axis.stride) * (axis.count - 1);
  }
  return true;
}

StridedAccess::Axis StridedAccess::axis(abi::U32 counter) const {
  for (const Axis &axis : axes)
    if (axis.counter == counter)
      return axis;
  return {counter, 0, 1};
}

Verdict findCollision(
    const StridedAccess &first, const StridedAccess &second,
    std::span<const std::int64_t> dimensions,
    const std::function<bool(const Point &, const Point &)> &confirm) {
  if (areNested(first, second, dimensions))
    return Verdict::No;
  if (haveUnlikeInnerLoops(first, second, dimensions.size()) && first.hull() &&
      second.hull()) {
    std::array wider{first, second};
    shareInnerLoops(wider, dimensions.size());
    if (search(wider[0], wider[1], dimensions,
               [](const Point &, const Point &) { return true; }) ==
        Verdict::No)
      return Verdict::No;
  }
  return search(first, second, dimensions, confirm);
}

} // namespace tornado
