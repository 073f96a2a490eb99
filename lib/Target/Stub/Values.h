#ifndef TORNADO_LIB_TARGET_STUB_VALUES_H
#define TORNADO_LIB_TARGET_STUB_VALUES_H

#include "tornado/Analysis/Flow.h"
#include "tornado/Dialect/Builder.h"

#include "llvm/ADT/MapVector.h"

#include <map>

namespace tornado::stub {

/// The host values that a stub passes to the runtime on each call.
class Values {
public:
  explicit Values(NestOp nest) : builder(nest), nest(nest) {}

  unsigned indexOf(mlir::Value value) {
    if (const auto constant = constantOf(value))
      return indexOf(*constant);
    computeBeforeNest(value);
    return indices.try_emplace(value, indices.size()).first->second;
  }

  unsigned indexOf(std::int64_t constant) {
    mlir::Value &value = constants[constant];
    value = value ? value : builder.i64(constant);
    return indices.try_emplace(value, indices.size()).first->second;
  }

  unsigned size() const { return indices.size(); }

  /// Each value's bits as an i64, in order.
  llvm::SmallVector<mlir::Value> widen() {
    return llvm::map_to_vector(indices.keys(), [&](mlir::Value value) {
      return builder.resize(builder.toBits(value), builder.getI64Type(), true);
    });
  }

  /// Inserts just before the nest.
  Builder builder;

  /// For a value that does not depend on the nest, but may be computed after
  /// it.
  void computeBeforeNest(mlir::Value value) {
    if (mlir::Operation *op = value.getDefiningOp();
        op && nest->isBeforeInBlock(op)) {
      for (const mlir::Value operand : op->getOperands())
        computeBeforeNest(operand);
      op->moveBefore(nest);
    }
  }

private:
  NestOp nest;
  llvm::MapVector<mlir::Value, unsigned> indices;
  std::map<std::int64_t, mlir::Value> constants;
};

} // namespace tornado::stub

#endif // TORNADO_LIB_TARGET_STUB_VALUES_H
