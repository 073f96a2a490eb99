#ifndef TORNADO_LIB_RESIDENCY_LONGVALUES_H
#define TORNADO_LIB_RESIDENCY_LONGVALUES_H

#include "llvm/Analysis/LoopInfo.h"

namespace tornado::residency {

/// Keeps on the stack each value that lives across many of the blocks at which
/// a function's versions meet. It would need a phi at each, and code generation
/// takes far more than linear time in those.
void spillLongValues(
    llvm::Function &function, const llvm::LoopInfo &loops,
    llvm::function_ref<bool(const llvm::BasicBlock *)> isCrossing);

} // namespace tornado::residency

#endif // TORNADO_LIB_RESIDENCY_LONGVALUES_H
