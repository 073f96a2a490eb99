#ifndef TORNADO_LIB_RESIDENCY_ADDRESSBOUNDS_H
#define TORNADO_LIB_RESIDENCY_ADDRESSBOUNDS_H

#include "llvm/Analysis/ScalarEvolution.h"

namespace tornado::residency {

using AddressBounds = std::pair<const llvm::SCEV *, const llvm::SCEV *>;

/// The least and the greatest value of an address in a loop, or nulls. A row
/// may take any stride, since it is mostly as long as that.
AddressBounds boundsOf(llvm::ScalarEvolution &scalars,
                       const llvm::SCEV *address, llvm::Loop *loop, bool isRow);

} // namespace tornado::residency

#endif // TORNADO_LIB_RESIDENCY_ADDRESSBOUNDS_H
