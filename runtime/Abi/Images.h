// The code that a loop's tables hold.

#ifndef TORNADO_RUNTIME_ABI_IMAGES_H
#define TORNADO_RUNTIME_ABI_IMAGES_H

#include "tornado/Abi.h"

#include <string>

namespace tornado {

template <typename Action>
void forEachLaunch(const abi::Loop &loop, Action action) {
  for (const abi::Variant &variant : loop.variants)
    for (const abi::Table<abi::Schedule> &stage : variant.stages)
      for (const abi::Schedule &schedule : stage)
        for (const abi::Launch &launch : schedule.launches)
          action(launch);
}

/// Which back ends it was built for. Of its PTX targets, the oldest counts.
abi::Note codeOf(const abi::Loop &loop);

/// The newest that a device with this format and generation loads, or null. One
/// that takes ExactPtx takes Ptx too.
const abi::Image *findImage(const abi::Launch &launch,
                            abi::Image::Format format, abi::U32 ptxTarget);

/// PTX without its other kernels. A driver compiles all that it is given, and a
/// loop runs few of its schedules.
std::string isolateKernel(std::string_view ptx, std::string_view name);

/// PTX for sm_90 or later, whose kernels first wait for the one before them if
/// they have at most so many groups. Their launch can then be under way while
/// that one runs.
std::string withOwnWaits(std::string ptx, std::uint64_t mostGroups);

} // namespace tornado

#endif // TORNADO_RUNTIME_ABI_IMAGES_H
