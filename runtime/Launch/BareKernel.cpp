#include "Launch/BareKernel.h"

#include "Launch/LoopState.h"
#include "Launch/NativeCall.h"
#include "Launch/Offload.h"
#include "Launch/ThreadMemory.h"
#include "Support/Offload.h"

__thread tornado::detail::BareKernel *tornado_bare_kernel = nullptr;

namespace tornado {

WorkerGrid gridOf(const detail::BareKernel &kernel) {
  WorkerGrid1D grid(kernel.groups * kernel.groupSize);
  grid.setLocalWork(kernel.groupSize);
  return grid;
}

Footprint findFootprint(const detail::BareKernel &kernel,
                        const LoopCall &call) {
  Footprint footprint;
  for (const abi::Access &access : call.loop.accesses) {
    const std::uint64_t address = call.rootAddress(access.root);
    const auto *array =
        std::ranges::find(kernel.arrays, address, [](detail::KernelArray each) {
          return hostAddress(each.data);
        });
    if (array == std::end(kernel.arrays))
      throw Failure("it uses an array that it has not named");
    const StridedAccess all{static_cast<std::int64_t>(address),
                            1,
                            {{0, 1, static_cast<std::int64_t>(array->bytes)}}};
    footprint.accesses.push_back(
        {{address, address + array->bytes}, all, true});
  }
  return footprint;
}

static bool isWanted(const detail::BareKernel &kernel, const abi::Loop &loop) {
  const Offload mode = offloadMode(loop.isInstrumented);
  return !residency::context() && !NativeCall::isUnderWay() &&
         !Options::get().verify && !Options::get().tune &&
         (mode == Offload::Always ||
          (mode == Offload::Auto &&
           (kernel.work >= largeWork || residency::holdsCopies())));
}

bool launchBareKernel(detail::BareKernel &kernel, const abi::Loop &loop,
                      const abi::U64 *values,
                      const DevicePointers &pointers) try {
  if (!pointers.blocks.empty() || !isWanted(kernel, loop))
    return false;
  DeviceDriver &device = defaultDeviceFor(loop);
  if (kernel.needsSubGroups && device.info.backend != Backend::PTX)
    return false;
  const WorkerGrid grid = gridOf(kernel);
  ThreadMemory memory(&device, {}, &grid);
  // The values do not show the arrays' sizes.
  LaunchCache none(1);
  return kernel.hasRun = launch(memory, none, loop, values, nullptr) != nullptr;
} catch (const Failure &) {
  return false;
}

} // namespace tornado
