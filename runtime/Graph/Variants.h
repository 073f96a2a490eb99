// Which of a loop's compiled forms suit one call on one device.

#ifndef TORNADO_RUNTIME_GRAPH_VARIANTS_H
#define TORNADO_RUNTIME_GRAPH_VARIANTS_H

#include "Footprint/Dependences.h"
#include "Graph/LaunchRecord.h"

namespace tornado {

/// Those that are right for the call and worth using, the best first. `forGrid`
/// asks for one that has a work-item for each iteration. Throws Failure if
/// there is none.
std::vector<const abi::Variant *>
chooseVariants(const LoopCall &call, const Footprint &footprint,
               Sharing sharing, const DeviceInfo &device, bool forGrid = false);

/// About how many iterations the inner loop has that a variant's teams share.
std::uint64_t innerLengthOf(const LoopCall &call, const Footprint &footprint,
                            const abi::Variant &variant);

/// The size of the teams for such a loop, as a power of two.
unsigned teamLevels(const LoopCall &call, const abi::Variant &variant,
                    std::uint64_t innerLength, const DeviceInfo &device);

/// How many teams the loop needs.
std::uint64_t teamCount(const LoopCall &call, const abi::Variant &variant);

} // namespace tornado

#endif // TORNADO_RUNTIME_GRAPH_VARIANTS_H
