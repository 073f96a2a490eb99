#ifndef TORNADO_TRANSFORMS_UTILS_CLEANUP_H
#define TORNADO_TRANSFORMS_UTILS_CLEANUP_H

#include "tornado/Dialect/Builder.h"

namespace tornado {

/// Folds what is constant and erases what is unused, within an operation.
/// Unlike canonicalisation, it reshapes no loop and no expression.
void simplify(mlir::Operation *scope);

/// Simplifies a variant or a nest, moves arithmetic out of the loops in which
/// it does not change, as far as the host, and merges what is then equal.
void tidy(mlir::Operation *scope);

} // namespace tornado

#endif // TORNADO_TRANSFORMS_UTILS_CLEANUP_H
