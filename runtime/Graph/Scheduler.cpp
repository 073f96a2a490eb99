#include "Graph/Scheduler.h"

#include "Memory/Layout.h"
#include "Support/Failure.h"

#include <bit>

namespace tornado {
namespace {

/// CUDA's limits on a grid, with x lowered to keep the global size in 32 bits.
constexpr Size3 maxGroups = {1U << 23, 65535, 65535};

/// Enough to fill a GPU several times over, and few enough for one work-group
/// to combine their partial results quickly.
constexpr std::uint64_t reductionGroupsPerUnit = 32;

/// With fewer, giving a work-item several rows would leave the GPU part idle.
constexpr std::int64_t minRowsIterationsPerUnit = 4096;

/// Chunks for each CPU core, so that uneven iterations still balance.
constexpr std::uint64_t chunksPerCore = 16;

/// On a GPU a short chunk keeps a warp's accesses within a few cache lines.
constexpr std::uint64_t gpuChunk = 8;

/// GPUs reserve private memory for every thread that can be resident, and a CPU
/// device takes it from a thread's stack.
constexpr std::uint64_t maxPrivateBytesOnGpu = 128 << 10;
constexpr std::uint64_t maxPrivateBytesOnCpu = 1 << 20;

std::uint64_t ceilDivide(std::uint64_t a, std::uint64_t b) {
  return a / b + (a % b != 0);
}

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

std::uint64_t groupLimit(const Kernel &kernel, const abi::Variant &variant,
                         const DeviceInfo &device) {
  return std::bit_floor(std::min<std::uint64_t>(
      {kernel.maxGroupSize, variant.maxGroupSize, device.maxGroupShape[0]}));
}

Geometry fitGrid(const LoopCall &call, const abi::Variant &variant,
                 const DeviceInfo &device, std::uint64_t items,
                 std::uint64_t groups) {
  const std::uint64_t x = call.counts[variant.x];
  const std::uint64_t y = variant.y == abi::none ? 1 : call.counts[variant.y];
  const Size3 extent{ceilDivide(x, variant.lanes), ceilDivide(y, variant.rows),
                     call.iterations / x / y};
  Geometry geometry;
  for (std::size_t axis = 0; axis < extent.size(); ++axis) {
    const std::uint64_t size =
        std::min({std::bit_ceil(extent[axis]), items,
                  std::bit_floor(device.maxGroupShape[axis])});
    geometry.groupSize[axis] = size;
    geometry.groups[axis] =
        std::min({ceilDivide(extent[axis], size), groups, maxGroups[axis]});
    items /= size;
    groups /= geometry.groups[axis];
  }
  return geometry;
}

} // namespace

void checkCapabilities(const abi::Loop &loop, const DeviceInfo &device) {
  constexpr std::pair<abi::Need, const char *> features[] = {
      {abi::Float64, "double precision (fp64)"},
      {abi::Atomics64, "64-bit atomics"},
      {abi::Denormals, "denormal floats"},
      {abi::RoundedDivide, "correctly rounded division"}};
  for (const auto &[need, name] : features)
    if ((loop.needs & need) && !(device.features & need))
      throw Failure(concat(device.name, " lacks ", name));
  const std::uint64_t limit =
      device.isCpu ? maxPrivateBytesOnCpu : maxPrivateBytesOnGpu;
  if (loop.privateBytes > limit)
    throw Failure(concat("each iteration needs ", loop.privateBytes,
                         " bytes of private memory, and ", device.name,
                         " allows ", limit));
}

const abi::Variant &chooseVariant(const LoopCall &call,
                                  const Footprint &footprint, Sharing sharing,
                                  const DeviceInfo &device) {
  const abi::Variant *general = nullptr;
  for (const abi::Variant &variant : call.loop.variants) {
    if (variant.forCpu != device.isCpu)
      continue;
    general = &variant;
    if ((sharing == Sharing::Exclusive || variant.shared) &&
        (variant.rows == 1 ||
         call.iterations >= device.computeUnits * minRowsIterationsPerUnit) &&
        (variant.lanes == 1 || isAligned(call, footprint, variant)))
      break;
  }
  if (!general)
    throw Failure(concat("the program has no kernel for ", device.name));
  return *general;
}

void fitGeometry(LaunchRecord &record, const abi::Variant &variant,
                 const DeviceInfo &device) {
  const LoopCall &call = record.call;
  std::uint64_t items = groupLimit(*record.kernel, variant, device);
  // A CPU that runs a GPU schedule keeps a whole group's arrays on one stack.
  while (items > 1 && items * call.loop.privateBytes > maxPrivateBytesOnCpu)
    items /= 2;

  if (variant.schedule == abi::Schedule::Grid) {
    record.geometry = fitGrid(call, variant, device, items,
                              record.finishKernel
                                  ? device.computeUnits * reductionGroupsPerUnit
                                  : UINT64_MAX);
  } else {
    const std::uint64_t iterations = call.iterations;
    record.chunk =
        variant.forCpu
            ? ceilDivide(iterations, device.computeUnits * chunksPerCore)
            : std::max(gpuChunk, ceilDivide(iterations, items * maxGroups[1]));
    record.geometry.groupSize[0] = items;
    record.geometry.groups[0] =
        ceilDivide(ceilDivide(iterations, record.chunk), items);
  }
  if (record.finishKernel)
    record.finishGeometry.groupSize[0] =
        groupLimit(*record.finishKernel, variant, device);
}

} // namespace tornado
