// What frees a loop from the values that it carries, if they are no plain
// reductions.

#ifndef TORNADO_LIB_TRANSFORMS_NORMALIZE_CARRIED_H
#define TORNADO_LIB_TRANSFORMS_NORMALIZE_CARRIED_H

#include "tornado/Analysis/Orders.h"
#include "tornado/Analysis/Scans.h"
#include "tornado/Dialect/Builder.h"

namespace tornado {

/// What a carried value is before and after the whole nest.
struct Ends {
  mlir::Value initial;
  mlir::Value final;
};

/// Whether an iteration assigns a carried value, or with `onlyNan`, assigns it
/// a NaN.
mlir::Value buildAssignedFlag(mlir::scf::ForOp loop, unsigned position,
                              bool onlyNan = false);

/// An iteration that starts from another value may take a branch that it skips
/// in the sequential loop. Returns whether such a branch reads the host's
/// memory.
bool markSpeculativeLoads(mlir::scf::ForOp loop, unsigned position);

/// Each iteration competes with the initial state, and contributes if it wins.
void accumulateBest(mlir::scf::ForOp loop, const BestByOrder &order,
                    llvm::ArrayRef<Ends> ends, Builder &before, Builder &after);

/// Each iteration starts from a `tornado.running`, and so only assigns the
/// value.
void introduceRunning(mlir::scf::ForOp loop, const Recurrence &recurrence);

} // namespace tornado

#endif // TORNADO_LIB_TRANSFORMS_NORMALIZE_CARRIED_H
