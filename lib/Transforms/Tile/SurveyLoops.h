#ifndef TORNADO_LIB_TRANSFORMS_TILE_SURVEYLOOPS_H
#define TORNADO_LIB_TRANSFORMS_TILE_SURVEYLOOPS_H

#include "tornado/Analysis/Inspector.h"

namespace tornado {

/// Where no step of an inner loop decides the addresses of another, a miss ends
/// only its step, so that one run finds all of the loop's indices. `mapping`
/// leads from the source's nest to the survey.
void goOnAfterMisses(NestOp source, const Inspector &inspector,
                     const mlir::IRMapping &mapping);

} // namespace tornado

#endif // TORNADO_LIB_TRANSFORMS_TILE_SURVEYLOOPS_H
