#ifndef TORNADO_LIB_TARGET_OPENCL_VECTORIZABLE_H
#define TORNADO_LIB_TARGET_OPENCL_VECTORIZABLE_H

#include "tornado/Dialect/Tornado.h"

namespace tornado::opencl {

/// Whether just this operation may be reassociated.
bool isReassociable(mlir::Operation *op);

/// Marks the loops that a CPU's compiler should be told to vectorise. Some
/// releases of PoCL vectorise no other.
void markVectorizable(mlir::ModuleOp kernels);

} // namespace tornado::opencl

#endif // TORNADO_LIB_TARGET_OPENCL_VECTORIZABLE_H
