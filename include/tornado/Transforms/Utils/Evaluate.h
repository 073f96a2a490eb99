#ifndef TORNADO_TRANSFORMS_UTILS_EVALUATE_H
#define TORNADO_TRANSFORMS_UTILS_EVALUATE_H

#include "tornado/Dialect/Builder.h"

#include "mlir/IR/IRMapping.h"

namespace tornado {

/// Clones, at the builder's position, what a value needs from inside `scope`
/// and the mapping lacks. An operation with regions is cloned whole.
mlir::Value evaluate(Builder &builder, mlir::Value value,
                     mlir::IRMapping &mapping, mlir::Operation *scope);

/// Likewise, less the stores in such regions and what only they need.
mlir::Value evaluateWithoutEffects(Builder &builder, mlir::Value value,
                                   mlir::IRMapping &mapping,
                                   mlir::Operation *scope);

} // namespace tornado

#endif // TORNADO_TRANSFORMS_UTILS_EVALUATE_H
