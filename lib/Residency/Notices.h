// The calls that the runtime must hear of even in plain code, since they matter
// to data that is held later.

#ifndef TORNADO_LIB_RESIDENCY_NOTICES_H
#define TORNADO_LIB_RESIDENCY_NOTICES_H

#include "Selection.h"

namespace tornado::residency {

/// `hasRegions` says that the module has a DataRegion.
void addNotices(llvm::Function &function, const Selection &selection);

} // namespace tornado::residency

#endif // TORNADO_LIB_RESIDENCY_NOTICES_H
