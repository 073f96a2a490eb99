#ifndef TORNADO_LIB_TARGET_OPENCL_TENSORS_H
#define TORNADO_LIB_TARGET_OPENCL_TENSORS_H

#include "tornado/Dialect/Tornado.h"

namespace tornado::opencl {

/// OpenCL has neither tensor cores nor asynchronous copies by single threads,
/// so those become ordinary arithmetic, loads and stores.
void expandTensorOperations(mlir::ModuleOp kernels);

} // namespace tornado::opencl

#endif // TORNADO_LIB_TARGET_OPENCL_TENSORS_H
