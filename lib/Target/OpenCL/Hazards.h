#ifndef TORNADO_LIB_TARGET_OPENCL_HAZARDS_H
#define TORNADO_LIB_TARGET_OPENCL_HAZARDS_H

#include "tornado/Dialect/Tornado.h"

namespace tornado::opencl {

/// On an operation that gives an `int`: the driver's optimiser must not know
/// how.
inline constexpr llvm::StringLiteral opaqueAttrName = "opaque";

/// Marks or rewrites the integer code that NVIDIA's driver compiles wrongly.
void avoidHazards(mlir::ModuleOp kernels);

} // namespace tornado::opencl

#endif // TORNADO_LIB_TARGET_OPENCL_HAZARDS_H
