// Constant bounds of indices that have no linear form.

#ifndef TORNADO_ANALYSIS_INTERVALS_H
#define TORNADO_ANALYSIS_INTERVALS_H

#include "mlir/Interfaces/InferIntRangeInterface.h"

namespace tornado {

/// The signed range of an integer where an operation runs. It takes in the
/// counts of loops, the branches around the operation, and variables that a
/// loop only raises or only lowers.
mlir::ConstantIntRanges rangeAt(mlir::Value value, mlir::Operation *at);

} // namespace tornado

#endif // TORNADO_ANALYSIS_INTERVALS_H
