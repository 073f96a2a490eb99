// A loop whose iterations all read what one of them writes, such as a pivot's
// row, runs in order as three phases: before that one, it alone, and after it.

#ifndef TORNADO_RUNTIME_FOOTPRINT_PHASES_H
#define TORNADO_RUNTIME_FOOTPRINT_PHASES_H

#include "Footprint/Footprint.h"

namespace tornado {

/// Boxes of independent iterations, which give the sequential answer when they
/// run in turn. Empty unless the loop is of that kind along its dimensions.
std::vector<Box> findPhases(const LoopCall &call);

} // namespace tornado

#endif // TORNADO_RUNTIME_FOOTPRINT_PHASES_H
