// An inspector is a nest cut down to the addresses that no formula gives.

#ifndef TORNADO_LIB_TARGET_STUB_INSPECTOR_H
#define TORNADO_LIB_TARGET_STUB_INSPECTOR_H

#include "tornado/Analysis/Accesses.h"

namespace tornado::stub {

/// Whether a device may give this call of a maths function another result.
bool isInexactCall(mlir::Operation *op);

class Inspector {
public:
  explicit Inspector(const AccessAnalysis &analysis);

  /// The abi::AccessFlag bits that say what the inspector does with an access.
  unsigned flagsOf(const Access &access) const;

  unsigned countInexactCalls() const;

  /// Whether it may go where the sequential loop does not.
  bool mayDoubt() const;

  /// Puts the cut-down copy before the nest. Null if nothing needs inspecting.
  NestOp build() const;

private:
  void need(mlir::Value value);
  void needPlaceOf(mlir::Operation *op);
  void keep(mlir::Operation *op);

  const AccessAnalysis &analysis;
  llvm::SmallVector<StoreOp> stores;
  llvm::SmallVector<mlir::Value> pending;
  llvm::DenseSet<mlir::Value> needed;
  llvm::DenseSet<mlir::Operation *> kept;
  /// The loads of host memory that the inspector makes.
  llvm::SmallVector<LoadOp> steering;
};

} // namespace tornado::stub

#endif // TORNADO_LIB_TARGET_STUB_INSPECTOR_H
