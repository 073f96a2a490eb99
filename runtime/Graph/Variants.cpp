#include "Graph/Variants.h"

#include "Memory/Layout.h"
#include "Support/Failure.h"

#include <bit>
#include <numeric>

namespace tornado {
namespace {

/// With fewer, giving a work-item several rows would leave the GPU part idle.
constexpr std::int64_t minRowsIterationsPerUnit = 4096;
/// About as many work-items as a GPU's multiprocessor holds.
constexpr std::uint64_t itemsPerUnit = 2048;
/// With fewer updates of each element, a table costs more than it saves.
constexpr std::uint64_t minUpdatesPerElement = 64;

bool isAligned(const LoopCall &call, const Footprint &footprint,
               const abi::Variant &variant) {
  for (abi::U32 index = 0; index < call.loop.accesses.size; ++index) {
    const abi::Access &access = call.loop.accesses[index];
    if (!(access.flags & abi::Vectorized))
      continue;
    const std::optional<Lattice> &lattice = footprint.accesses[index].lattice;
    const auto vector = static_cast<std::int64_t>(std::min<std::uint64_t>(
        std::uint64_t{access.width} * variant.lanes, Layout::alignment));
    if (!lattice || lattice->base % vector)
      return false;
    for (const Lattice::Axis &axis : lattice->axes)
      if (axis.counter != variant.x && axis.count > 1 && axis.stride % vector)
        return false;
  }
  return true;
}

/// A batch may start anywhere, but a stub knows only the whole loop's start.
bool startsAligned(const LoopCall &call, const abi::Variant &variant) {
  return call.firsts[variant.x] % variant.lanes == 0;
}

bool fitsTables(const LoopCall &call, const Footprint &footprint,
                const abi::Variant &variant) {
  for (const abi::Argument &argument : call.loop.arguments) {
    if (argument.kind != abi::Parameter::TableBytes)
      continue;
    Range table;
    std::uint64_t width = 1;
    for (abi::U32 index = 0; index < call.loop.accesses.size; ++index)
      if (call.loop.accesses[index].root == argument.index) {
        table = table.hull(footprint.accesses[index].range);
        width = call.loop.accesses[index].width;
      }
    if (table.size() > variant.tableBytes || table.begin % width ||
        table.end % width ||
        table.size() / width * minUpdatesPerElement >
            static_cast<std::uint64_t>(call.iterations))
      return false;
  }
  return true;
}

bool isWorthwhile(const LoopCall &call, const Footprint &footprint,
                  const abi::Variant &variant, const DeviceInfo &device) {
  // A team with several iterations needs a member to finish each.
  if (variant.schedule == abi::Schedule::Teams)
    return (variant.lanes == 1 ||
            (call.counts[variant.x] >= 16 &&
             teamCount(call, variant) * 2 >= device.computeUnits)) &&
           1U << teamLevels(call, variant,
                            innerLengthOf(call, footprint, variant), device) >=
               std::max(variant.lanes, 2U);
  // The lanes beyond the nest's edge are wasted on a GPU. On a CPU, a few rows
  // do not repay the packing.
  if (variant.schedule == abi::Schedule::Tiles)
    return variant.forCpu
               ? call.counts[variant.x] >= 8 &&
                     (variant.y == abi::none || call.counts[variant.y] >= 4)
               : call.counts[variant.x] * 4 >= variant.lanes &&
                     (variant.y == abi::none ||
                      call.counts[variant.y] * 8 >= variant.rows);
  return variant.rows == 1 ||
         call.iterations >= device.computeUnits * minRowsIterationsPerUnit;
}

bool suits(const LoopCall &call, const Footprint &footprint,
           const abi::Variant &variant, const DeviceInfo &device) {
  const bool hasVectors = variant.lanes > 1 && !variant.forCpu &&
                          variant.schedule != abi::Schedule::Tiles &&
                          variant.schedule != abi::Schedule::Teams;
  return (variant.conditionValue == abi::none ||
          call.values[variant.conditionValue]) &&
         (!variant.needsDisjoint || areRootsDisjoint(call, footprint)) &&
         variant.localBytes <= device.localMemory &&
         (!variant.tableBytes || fitsTables(call, footprint, variant)) &&
         (!hasVectors ||
          (variant.checksAlignment ? startsAligned(call, variant)
                                   : isAligned(call, footprint, variant))) &&
         isWorthwhile(call, footprint, variant, device);
}

} // namespace

std::vector<const abi::Variant *>
chooseVariants(const LoopCall &call, const Footprint &footprint,
               Sharing sharing, const DeviceInfo &device, bool forGrid) {
  std::vector<const abi::Variant *> chosen;
  bool hasAny = false;
  for (const abi::Variant &variant : call.loop.variants) {
    const bool isPlain = variant.lanes * variant.rows == 1 &&
                         variant.schedule != abi::Schedule::Teams;
    if (variant.forCpu != (device.isCpu && !forGrid) || (forGrid && !isPlain))
      continue;
    hasAny = true;
    if ((sharing == Sharing::Exclusive || variant.shared) &&
        suits(call, footprint, variant, device))
      chosen.push_back(&variant);
  }
  if (chosen.empty())
    throw Failure(hasAny
                      ? "an array that it writes overlaps another that it uses"
                      : concat("the program has no kernel for ", device.name));
  return chosen;
}

/// Where the data sets the count, the rows are taken to share the largest array
/// that the inner loops read.
std::uint64_t innerLengthOf(const LoopCall &call, const Footprint &footprint,
                            const abi::Variant &variant) {
  const abi::U32 counter = variant.teamCounter;
  const Interval count = call.bounds[call.loop.countNodes[counter]];
  if (count.low >= 0 && count.high <= 1 << 30)
    return std::midpoint(count.high, count.low);
  std::uint64_t elements = 0;
  for (abi::U32 index = 0; index < call.loop.accesses.size; ++index)
    if (const abi::Access &access = call.loop.accesses[index];
        access.flags & abi::Repeats)
      elements = std::max(elements, footprint.accesses[index].range.size() /
                                        access.width);
  return elements / call.iterations;
}

std::uint64_t teamCount(const LoopCall &call, const abi::Variant &variant) {
  const std::uint64_t across = call.counts[variant.x];
  return call.iterations / across * ceilDivide(across, variant.lanes);
}

/// A member gets a few steps, and enough for four vector loads once a team is
/// as wide as a warp, unless that would leave the device part idle. With
/// several iterations, one step gives as many loads and takes more registers.
unsigned teamLevels(const LoopCall &call, const abi::Variant &variant,
                    std::uint64_t innerLength, const DeviceInfo &device) {
  const std::uint64_t toFill =
      ceilDivide(device.computeUnits * itemsPerUnit, teamCount(call, variant));
  std::uint64_t width = 4;
  for (const abi::Access &access : call.loop.accesses)
    if (access.flags & abi::Repeats)
      width = std::min<std::uint64_t>(width, access.width);
  // Sizes are rounded down to a power of two, and these should be to the
  // nearest.
  auto share = [&](std::uint64_t steps) {
    return innerLength * 3 / (2 * steps);
  };
  std::uint64_t size =
      variant.lanes > 1
          ? std::max<std::uint64_t>(toFill / 2, 32)
          : std::max<std::uint64_t>({share(64) * width, 32, toFill});
  size = std::min(size, share(toFill > 4 && width == 4 ? 4 : 8));
  // Eight adjacent teams still use a whole sector of memory.
  if (variant.teamsInterleave)
    size =
        std::min<std::uint64_t>({toFill, innerLength / (toFill > 16 ? 4 : 16),
                                 variant.maxGroupSize / 8});
  return std::bit_width(
             std::clamp<std::uint64_t>(size, 1, variant.maxGroupSize)) -
         1;
}

} // namespace tornado
