#include "Launch/Geometry.h"

#include "Support/Failure.h"

#include <bit>

namespace tornado {
namespace {

/// CUDA's limits on a grid, with x lowered to keep the global size in 32 bits.
constexpr Size3 maxGroups = {1U << 23, 65535, 65535};

constexpr std::uint64_t warpSize = 32;

/// Bounds the memory for partial results under a user's grid.
constexpr std::uint64_t maxReductionGroups = 1 << 20;

/// Gives each axis in turn as much of a group's `items`, and of the `groups`,
/// as it can use.
Geometry coverExtent(const Size3 &extent, const Size3 &limits,
                     std::uint64_t items, std::uint64_t groups) {
  Geometry geometry;
  for (std::size_t axis = 0; axis < extent.size(); ++axis) {
    const std::uint64_t size = std::min(
        {std::bit_ceil(extent[axis]), items, std::bit_floor(limits[axis])});
    geometry.groupSize[axis] = size;
    geometry.groups[axis] = std::min({ceilDivide(extent[axis], size), groups,
                                      maxGroups[axis], UINT32_MAX / size});
    items /= size;
    groups /= geometry.groups[axis];
  }
  return geometry;
}

/// A user's axis runs from the innermost loop outwards. Those that the nest
/// lacks add to its innermost one, and those that the grid lacks keep their own
/// sizes. A group shrinks to what the kernel allows.
Geometry followGrid(const WorkerGrid &grid, const LoopCall &call,
                    const abi::Launch &launch, const DeviceInfo &device,
                    std::uint64_t items) {
  const abi::U32 dimensions = call.loop.dimensions;
  Size3 extent{1, 1, 1};
  Geometry geometry;
  for (abi::U32 rank = 0; rank < std::max(dimensions, 3U); ++rank) {
    const abi::U32 dimension = dimensions - 1 - (rank < dimensions ? rank : 0);
    const unsigned axis = axisOf(launch, dimension);
    std::uint64_t size = rank < dimensions ? call.counts[dimension] : 1;
    if (rank < grid.getDimensions()) {
      size = grid.getGlobalWork()[rank];
      geometry.groupSize[axis] *=
          std::max<std::uint64_t>(grid.getLocalWork()[rank], 1);
    }
    if (__builtin_mul_overflow(extent[axis], size, &extent[axis]))
      extent[axis] = UINT64_MAX;
  }
  std::uint64_t groups =
      launch.flags & abi::Contributes ? maxReductionGroups : UINT64_MAX;
  for (unsigned axis = 0; axis < extent.size(); ++axis) {
    std::uint64_t &size = geometry.groupSize[axis];
    if (!grid.getLocalWork()[0])
      size = std::min(std::bit_floor(extent[axis]), std::bit_floor(items));
    size = std::min({size, items, device.maxGroupShape[axis]});
    items /= size;
    geometry.groups[axis] = std::min({ceilDivide(extent[axis], size), groups,
                                      maxGroups[axis], UINT32_MAX / size});
    groups /= geometry.groups[axis];
  }
  return geometry;
}

} // namespace

unsigned axisOf(const abi::Launch &launch, abi::U32 dimension) {
  unsigned last = 2;
  while (last > 0 && launch.itemFormulas[last] == abi::none)
    --last;
  for (unsigned axis = 0; axis < last; ++axis)
    if (launch.dimensions[axis] == dimension)
      return axis;
  return last;
}

Geometry fitGeometry(const abi::Launch &launch, const Kernel &kernel,
                     const LoopCall &call, Formulas &formulas,
                     const DeviceInfo &device, const WorkerGrid *grid,
                     std::uint64_t mostItems) {
  auto countOr = [&](abi::U32 formula, std::int64_t absent) -> std::uint64_t {
    return std::max<std::int64_t>(formulas.valueOr(formula, absent), 1);
  };
  std::uint64_t items = launch.flags & abi::FixedGroup
                            ? launch.groupSize
                            : std::bit_floor(std::min<std::uint64_t>(
                                  {kernel.maxGroupSize, launch.groupSize,
                                   device.maxGroupShape[0]}));
  if (launch.flags & abi::Combines)
    return {.groupSize = {items, 1, 1}};
  const std::uint64_t groups = countOr(launch.maxGroupsFormula, INT64_MAX);
  if (launch.flags & abi::FixedGroup)
    return {{std::min({ceilDivide(countOr(launch.itemFormulas[0], 1), items),
                       groups, maxGroups[0], UINT32_MAX / items}),
             1, 1},
            {items, 1, 1}};

  // Only a reduction's tree is sized for the launch's own groups.
  if (grid && grid->getLocalWork()[0] && !(launch.flags & abi::Contributes))
    items = kernel.maxGroupSize;
  // A CPU that runs a GPU schedule keeps a whole group's arrays on one stack.
  // Groups as small as a warp have theirs in a temporary.
  while (items > 1 && launch.groupSize > warpSize &&
         items * call.loop.privateBytes > maxPrivateBytesOnCpu)
    items /= 2;
  if (grid)
    return followGrid(*grid, call, launch, device, items);
  Size3 extent;
  for (std::size_t axis = 0; axis < extent.size(); ++axis)
    extent[axis] = countOr(launch.itemFormulas[axis], 1);
  // A few long iterations should still have the caches of all multiprocessors.
  if (!device.isCpu && call.loop.countNodes.size > call.loop.dimensions &&
      !(launch.flags & abi::Contributes))
    while (items > warpSize &&
           std::ranges::max(extent) < items * device.computeUnits &&
           extent[0] * extent[1] * extent[2] < items * device.computeUnits)
      items /= 2;
  Size3 limits = device.maxGroupShape;
  for (const std::size_t axis : {0, 1})
    if (launch.groupLimits[axis])
      limits[axis] =
          std::min<std::uint64_t>(limits[axis], launch.groupLimits[axis]);
  return coverExtent(extent, limits, std::min(items, mostItems), groups);
}

void checkGrid(const WorkerGrid &grid, const DeviceInfo &device) {
  const Size3 &local = grid.getLocalWork(), &most = device.maxGroupShape;
  if (local[0] > most[0] || local[1] > most[1] || local[2] > most[2] ||
      local[0] * local[1] * local[2] > device.maxGroupSize)
    throw Error(concat("the local work size [", local[0], ", ", local[1], ", ",
                       local[2], "] is too large; ", device.name, " allows ",
                       device.maxGroupSize, " items, at most [", most[0], ", ",
                       most[1], ", ", most[2], "]"));
}

} // namespace tornado
