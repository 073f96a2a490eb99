#ifndef TORNADO_LIB_TARGET_OPENCL_INDICES_H
#define TORNADO_LIB_TARGET_OPENCL_INDICES_H

#include "tornado/Dialect/Tornado.h"

namespace tornado::opencl {

/// On an access whose offset has become an index.
inline constexpr llvm::StringLiteral indexedAttrName = "indexed";

/// The scalar type of all that a buffer's users access, or null if they differ.
mlir::Type elementTypeOf(mlir::Value buffer);

/// Lets accesses read as `a[i]`.
void convertOffsetsToIndices(mlir::ModuleOp kernels);

} // namespace tornado::opencl

#endif // TORNADO_LIB_TARGET_OPENCL_INDICES_H
