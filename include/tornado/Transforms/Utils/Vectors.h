// Work on vectors. An access of adjacent elements takes at most `vectorBytes`.

#ifndef TORNADO_TRANSFORMS_UTILS_VECTORS_H
#define TORNADO_TRANSFORMS_UTILS_VECTORS_H

#include "tornado/Dialect/Builder.h"

#include "mlir/IR/IRMapping.h"

namespace tornado {

/// Whether a place in global memory is a multiple of so many bytes.
mlir::Value isAligned(Builder &builder, mlir::Value buffer, mlir::Value offset,
                      std::int64_t bytes);

llvm::SmallVector<mlir::Value> loadVector(Builder &builder, mlir::Type type,
                                          mlir::Value buffer,
                                          mlir::Value offset, unsigned count);
void storeVector(Builder &builder, mlir::ValueRange elements,
                 mlir::Value buffer, mlir::Value offset);

/// Copies of a block that run side by side. Each maps the block's values to its
/// own.
class VectorLanes {
public:
  VectorLanes(Builder &builder, llvm::SmallVectorImpl<mlir::IRMapping> &lanes)
      : builder(builder), lanes(lanes) {}

  bool isVector(mlir::Value value) const { return vectors.contains(value); }
  mlir::Value vectorOf(mlir::Value value);
  /// From here on, the lanes' own values also count as a vector.
  void gather(mlir::Value value) { vectors.map(value, vectorOf(value)); }
  /// Gives each lane its element as its value.
  void spread(mlir::Value value, mlir::Value vector);
  /// Does an operation with one result for all lanes at once.
  void run(mlir::Operation &op);

private:
  mlir::VectorType typeFor(mlir::Value value) const;

  Builder &builder;
  llvm::SmallVectorImpl<mlir::IRMapping> &lanes;
  mlir::IRMapping vectors;
};

/// Whether a CPU gains from calling the function on a vector.
bool hasVectorForm(LibmOp libm);

/// Lets a CPU's compiler keep a vector of running sums, if this is a step of
/// one.
void allowReassociation(mlir::Value step);

} // namespace tornado

#endif // TORNADO_TRANSFORMS_UTILS_VECTORS_H
