// Copies of the steps of a nest's first inner loop, for rewrites of the nest.

#ifndef TORNADO_LIB_TRANSFORMS_TILE_STEPS_H
#define TORNADO_LIB_TRANSFORMS_TILE_STEPS_H

#include "tornado/Transforms/Utils/Loops.h"

namespace tornado {

mlir::scf::ForOp loopOf(NestOp nest);

/// The operator of each of a loop's values, which must be simple reductions.
llvm::SmallVector<Operator> operatorsOf(mlir::scf::ForOp loop);
llvm::SmallVector<mlir::Value> identitiesOf(Builder &builder,
                                            mlir::scf::ForOp loop);

/// Maps all that a loop's body takes from the rest of the nest.
void evaluateCaptures(Builder &builder, mlir::scf::ForOp loop,
                      mlir::IRMapping &mapping);

} // namespace tornado

#endif // TORNADO_LIB_TRANSFORMS_TILE_STEPS_H
