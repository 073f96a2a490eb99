// Joins the nests of adjacent loops, so that one pass over memory serves them.
// The launch checks that no iteration needs another's results; where it cannot,
// the loops run one by one.
//
//   for i: x[i] += p[i];  for i: s += x[i]   ==>   for i: { x[i] += p[i]; s +=
//   x[i] }

#ifndef TORNADO_TRANSFORMS_NORMALIZE_FUSION_H
#define TORNADO_TRANSFORMS_NORMALIZE_FUSION_H

#include "tornado/Dialect/Tornado.h"

namespace tornado {

/// A nest's function, and for each of its parameters a number that is the same
/// wherever the host passes the same value.
struct FusionPart {
  mlir::func::FuncOp function;
  llvm::SmallVector<unsigned> arguments;
};

/// Adds a function that does all that the parts do in turn, and takes each
/// numbered value. Null if that would be wrong or would gain nothing.
mlir::func::FuncOp fuseNests(llvm::ArrayRef<FusionPart> parts);

/// Whether a nest is of the kind that may be fused at all.
bool isFusible(mlir::func::FuncOp function);

} // namespace tornado

#endif // TORNADO_TRANSFORMS_NORMALIZE_FUSION_H
