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

/// A loop like `like`, from zero.
mlir::scf::ForOp
makeLoop(Builder &builder, mlir::scf::ForOp like, mlir::Value count,
         mlir::ValueRange initial,
         llvm::function_ref<llvm::SmallVector<mlir::Value>(mlir::Value,
                                                           mlir::ValueRange)>
             step);

/// An iteration's number among all of the nest's.
mlir::Value numberOf(Builder &builder, NestOp nest, mlir::ValueRange counters);

} // namespace tornado

#endif // TORNADO_LIB_TRANSFORMS_TILE_STEPS_H
