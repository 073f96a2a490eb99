#include "Graph/Scheduler.h"

#include "Memory/Layout.h"
#include "Support/Failure.h"
#include "Support/Options.h"

#include <bit>

namespace tornado {
namespace {

/// CUDA's limits on a grid, with x lowered to keep the global size in 32 bits.
constexpr Size3 maxGroups = {1U << 23, 65535, 65535};

/// Enough to fill a GPU several times over, and few enough for one work-group
/// to combine their partial results quickly.
constexpr std::uint64_t reductionGroupsPerUnit = 32;

/// Twice as many as have room for their tables at once.
constexpr std::uint64_t tableGroupsPerUnit = 12;
constexpr std::uint64_t scanGroupsPerUnit = 16;

/// Bounds the memory for partial results under a user's grid.
constexpr std::uint64_t maxReductionGroups = 1 << 20;

/// Chunks for each CPU core, so that uneven iterations still balance.
constexpr std::uint64_t chunksPerCore = 16;

/// On a GPU a short chunk keeps a warp's accesses within a few cache lines.
constexpr std::uint64_t gpuChunk = 8;

/// GPUs reserve private memory for every thread that can be resident, and a CPU
/// device takes it from a thread's stack.
constexpr std::uint64_t maxPrivateBytesOnGpu = 128 << 10;
constexpr std::uint64_t maxPrivateBytesOnCpu = 1 << 20;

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
  const Size3 extent{ceilDivide(x + variant.skew, variant.lanes),
                     ceilDivide(y, variant.rows), call.iterations / x / y};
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

/// For the schedules whose groups have a fixed size. It sets the chunk too.
std::uint64_t countGroups(LaunchRecord &record, const abi::Variant &variant,
                          const DeviceInfo &device) {
  const LoopCall &call = record.call;
  if (variant.schedule == abi::Schedule::Teams) {
    record.chunk = teamLevels(call, variant, record.innerLength, device);
    return ceilDivide(teamCount(call, variant),
                      variant.maxGroupSize >> record.chunk);
  }
  if (variant.schedule == abi::Schedule::Scan) {
    record.chunk = roundUp(
        ceilDivide(call.iterations, device.computeUnits * scanGroupsPerUnit),
        std::uint64_t{variant.maxGroupSize} * variant.lanes);
    return ceilDivide(call.iterations, record.chunk);
  }
  const std::uint64_t x = call.counts[variant.x],
                      y = variant.y == abi::none ? 1 : call.counts[variant.y];
  return ceilDivide(x, variant.lanes) * ceilDivide(y, variant.rows) *
         (call.iterations / x / y);
}

/// A user's axis runs from the innermost loop outwards. Those that the nest
/// lacks add to its innermost one, and those that the grid lacks keep their own
/// sizes. A group shrinks to what the kernel allows.
Geometry followGrid(const WorkerGrid &grid, const LoopCall &call,
                    const abi::Variant &variant, const DeviceInfo &device,
                    std::uint64_t items, bool isChunked) {
  const abi::U32 dimensions = call.loop.dimensions;
  Size3 extent{1, 1, 1};
  Geometry geometry;
  for (abi::U32 rank = 0; rank < std::max(dimensions, 3U); ++rank) {
    const abi::U32 dimension = dimensions - 1 - (rank < dimensions ? rank : 0);
    const unsigned axis =
        isChunked || dimension == variant.x ? 0 : 2 - (dimension == variant.y);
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
      call.loop.resultSlots ? maxReductionGroups : UINT64_MAX;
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

void checkGrid(const WorkerGrid &grid, const DeviceInfo &device) {
  const Size3 &local = grid.getLocalWork(), &most = device.maxGroupShape;
  if (local[0] > most[0] || local[1] > most[1] || local[2] > most[2] ||
      local[0] * local[1] * local[2] > device.maxGroupSize)
    throw Error(concat("the local work size [", local[0], ", ", local[1], ", ",
                       local[2], "] is too large; ", device.name, " allows ",
                       device.maxGroupSize, " items, at most [", most[0], ", ",
                       most[1], ", ", most[2], "]"));
}

const char *sourceOf(const abi::Variant &variant, const DeviceInfo &device) {
  return device.backend == Backend::OpenCL ? variant.openclSource
                                           : variant.ptxSource;
}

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

bool canRun(const abi::Loop &loop, const DeviceInfo &device) try {
  checkCapabilities(loop, device);
  return std::ranges::any_of(loop.variants, [&](const abi::Variant &variant) {
    return sourceOf(variant, device);
  });
} catch (const Failure &) {
  return false;
}

void fitGeometry(LaunchRecord &record, const abi::Variant &variant,
                 const DeviceInfo &device, const WorkerGrid *grid) {
  const LoopCall &call = record.call;
  std::uint64_t items = groupLimit(*record.kernel, variant, device);
  // Only a reduction's tree is sized for the variant's groups.
  if (grid && grid->getLocalWork()[0] && !record.finishKernel)
    items = record.kernel->maxGroupSize;
  // A CPU that runs a GPU schedule keeps a whole group's arrays on one stack.
  while (items > 1 && items * call.loop.privateBytes > maxPrivateBytesOnCpu)
    items /= 2;

  // A group's own results, and its table, are combined after it.
  const std::uint64_t maxGroupCount =
      variant.tableBytes    ? device.computeUnits * tableGroupsPerUnit
      : record.finishKernel ? device.computeUnits * reductionGroupsPerUnit
                            : UINT64_MAX;
  if (variant.schedule >= abi::Schedule::Tiles) {
    record.geometry.groupSize[0] = variant.maxGroupSize;
    record.geometry.groups[0] = std::min(
        {countGroups(record, variant, device), maxGroupCount, maxGroups[0]});
  } else if (grid) {
    record.geometry = followGrid(*grid, call, variant, device, items,
                                 variant.schedule == abi::Schedule::Chunked);
    record.chunk =
        ceilDivide(call.iterations,
                   record.geometry.groups[0] * record.geometry.groupSize[0]);
  } else if (variant.schedule == abi::Schedule::Grid) {
    record.geometry = fitGrid(call, variant, device, items, maxGroupCount);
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

void schedule(LaunchRecord &record, const Footprint &footprint, Sharing sharing,
              const LaunchContext &context) {
  const DeviceInfo &device = context.device.info;
  for (const abi::Variant *variant :
       chooseVariants(record.call, footprint, sharing, device, context.grid)) {
    const char *source = sourceOf(*variant, device);
    if (!source)
      throw Failure(concat("it was built without ", backendName(device.backend),
                           ", which device ", device.id(), " needs"));
    auto build = [&](const char *name) {
      return name ? &context.kernels.get(context.device, source, name,
                                         context.observer, &record.call.loop)
                  : nullptr;
    };
    record.variant = variant;
    record.kernel = build(variant->kernel);
    record.firstKernel = build(variant->firstKernel);
    auto isTooHeavy = [&](const Kernel *kernel) {
      return kernel && kernel->maxGroupSize < variant->maxGroupSize;
    };
    if (variant->schedule >= abi::Schedule::Tiles &&
        (isTooHeavy(record.kernel) || isTooHeavy(record.firstKernel) ||
         device.maxGroupShape[0] < variant->maxGroupSize))
      continue;
    record.finishKernel = build(variant->finishKernel);
    if (variant->schedule == abi::Schedule::Teams)
      record.innerLength = innerLengthOf(record.call, footprint, *variant);
    return fitGeometry(record, *variant, device, context.grid);
  }
  throw Failure(
      concat("its kernel needs larger work-groups than ", device.name, " has"));
}

} // namespace tornado
