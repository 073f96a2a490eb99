#include "Launch/ThreadLevel.h"

#include "Launch/Geometry.h"
#include "Residency/State.h"
#include "Support/Failure.h"

#include <bit>

namespace tornado {

static std::string describe(const Size3 &size) {
  return concat("[", size[0], ", ", size[1], ", ", size[2], "]");
}

Size3 groupSizeOf(const WorkerGrid &grid) {
  if (grid.getLocalWork()[0])
    return grid.getLocalWork();
  constexpr std::uint64_t usual = 256, warp = 32;
  const Size3 &global = grid.getGlobalWork();
  Size3 size{};
  std::uint64_t left = usual;
  for (std::size_t axis = 0; axis < size.size(); ++axis) {
    const std::uint64_t most =
        axis == 0 && global[1] * global[2] >= usual / warp ? warp : left;
    size[axis] = std::bit_ceil(std::clamp<std::uint64_t>(
        global[axis], 1, axis == 2 ? std::min(most, warp) : most));
    left /= size[axis];
  }
  return size;
}

Geometry placeThreads(const WorkerGrid *grid, bool isCooperative,
                      const Kernel &kernel, const DeviceInfo &device) {
  if (!grid)
    throw Error("it has no grid; give it one with withGridScheduler");
  if (isCooperative && !grid->getLocalWork()[0])
    throw Error("its grid has no local work size, which its threads depend on; "
                "call setLocalWork");
  checkGrid(*grid, device);
  const Size3 &global = grid->getGlobalWork();
  Geometry geometry{.groupSize = groupSizeOf(*grid)};
  const Size3 &local = geometry.groupSize;
  if (local[0] * local[1] * local[2] > kernel.maxGroupSize &&
      !kernel.mayExceedLimit)
    throw Error(concat("the local work size ", describe(local),
                       " is too large; on ", device.name, " its kernel allows ",
                       kernel.maxGroupSize, " threads"));
  for (std::size_t axis = 0; axis < global.size(); ++axis) {
    if (isCooperative && global[axis] % local[axis])
      throw Error(concat("its grid ", describe(global),
                         " is no multiple of its local work size ",
                         describe(local),
                         "; round the grid up, and test the index"));
    constexpr std::uint64_t mostAlongY = 65535;
    geometry.groups[axis] = ceilDivide(global[axis], local[axis]);
    if (global[axis] > INT32_MAX - local[axis] ||
        (axis && geometry.groups[axis] > mostAlongY))
      throw Error(
          concat("its grid ", describe(global),
                 " is too large; an index is an int, and y and z may have ",
                 mostAlongY, " work-groups"));
  }
  return geometry;
}

void checkLocalMemory(std::uint64_t bytes, const DeviceInfo &device) {
  if (bytes > device.localMemory)
    throw Error(concat("each work-group needs ", bytes,
                       " bytes of local memory, and ", device.name, " has ",
                       device.localMemory, "; make its local arrays smaller"));
}

static Range extentOf(const LoopCall &call, abi::U32 index,
                      const std::vector<Range> &onDevice) {
  const abi::Root &root = call.loop.roots[index];
  const std::uint64_t address = call.rootAddress(index);
  const residency::MemoryContext &plan = *residency::context();
  if (const auto blocks = overlapping(onDevice, {address, address + 1});
      !blocks.empty())
    return blocks[0];
  if (const Range named = plan.namedAround(address); !named.empty())
    return named;
  if (root.sizeValue != abi::none)
    return {address, address + call.values[root.sizeValue]};
  // An empty span may point just past a buffer.
  if (!address || !plan.namedAround(address - 1).empty())
    return {};
  throw Error(concat("it uses ", root.name,
                     ", which is no buffer that its graph names; add that to "
                     "transferToDevice, transferToHost or persistOnDevice"));
}

Footprint findNamedFootprint(const LoopCall &call,
                             const std::vector<Range> &onDevice) {
  Footprint footprint;
  for (const abi::Access &access : call.loop.accesses)
    footprint.accesses.push_back({extentOf(call, access.root, onDevice)});
  return footprint;
}

} // namespace tornado
