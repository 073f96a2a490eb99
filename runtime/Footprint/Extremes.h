// The extents of accesses whose addresses and conditions follow from the
// counters alone, as in a triangle. No iteration is run.

#ifndef TORNADO_RUNTIME_FOOTPRINT_EXTREMES_H
#define TORNADO_RUNTIME_FOOTPRINT_EXTREMES_H

#include "Footprint/Footprint.h"

namespace tornado {

/// Every address that the access can touch within `bounds`, and perhaps more.
Range possibleRange(const LoopCall &call, const abi::Access &access,
                    const Bounds &bounds);

/// Widens `reached` by addresses that the access surely touches, and says
/// whether it then holds them all.
bool reachExtremes(const LoopCall &call, const abi::Access &access,
                   Range &reached);

} // namespace tornado

#endif // TORNADO_RUNTIME_FOOTPRINT_EXTREMES_H
