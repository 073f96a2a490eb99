// Accesses of adjacent elements, in vectors of at most `vectorBytes`.

#ifndef TORNADO_TRANSFORMS_UTILS_VECTORS_H
#define TORNADO_TRANSFORMS_UTILS_VECTORS_H

#include "tornado/Dialect/Builder.h"

namespace tornado {

/// Whether a place in global memory is a multiple of so many bytes.
mlir::Value isAligned(Builder &builder, mlir::Value buffer, mlir::Value offset,
                      std::int64_t bytes);

llvm::SmallVector<mlir::Value> loadVector(Builder &builder, mlir::Type type,
                                          mlir::Value buffer,
                                          mlir::Value offset, unsigned count);
void storeVector(Builder &builder, mlir::ValueRange elements,
                 mlir::Value buffer, mlir::Value offset);

/// Whether a CPU gains from calling the function on a vector.
bool hasVectorForm(LibmOp libm);

/// Lets a CPU's compiler keep a vector of running sums, if this is a step of
/// one.
void allowReassociation(mlir::Value step);

} // namespace tornado

#endif // TORNADO_TRANSFORMS_UTILS_VECTORS_H
