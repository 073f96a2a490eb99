// The stages between extraction and the printers. Only IR passes between them.

#ifndef TORNADO_DRIVER_PIPELINES_H
#define TORNADO_DRIVER_PIPELINES_H

#include "mlir/Pass/PassManager.h"

namespace tornado {

/// On a loop's function: finds its shared results and private arrays, forms its
/// nest, and reports what is refused. Without `hasEffect` it keeps a loop that
/// LLVM has reduced to a formula.
void addInference(mlir::OpPassManager &function, bool hasEffect = true);

/// These are on a module, and run in this order.
void addNormalize(mlir::OpPassManager &module);
void addLoops(mlir::OpPassManager &module);
void addSelect(mlir::OpPassManager &module);
void addTile(mlir::OpPassManager &module);
void addKernels(mlir::OpPassManager &module);

/// On a module of thread-level tasks, in place of all those.
void addThreads(mlir::OpPassManager &module);

/// As --infer, --normalize, --loops, --select, --tile, --kernels and
/// --thread-level.
void registerPipelines();

} // namespace tornado

#endif // TORNADO_DRIVER_PIPELINES_H
