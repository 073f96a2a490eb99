// Shows at once, for many accesses of one array, that each iteration of a loop
// keeps to its own slice, as in `a[any][i][any]`. Asking about each pair would
// take quadratic time, and leave the launch a check for each.

#ifndef TORNADO_ANALYSIS_SLICES_H
#define TORNADO_ANALYSIS_SLICES_H

#include "tornado/Analysis/Domain.h"

namespace tornado {

/// An offset, less what all have in common, and the loop's counter in it.
struct SlicedAccess {
  LinearForm offset;
  unsigned counter, width;
};

/// Writes each offset as `stride * (counter + period * any) + inside`. The
/// host's condition is that the counter stays below the period, and that all
/// `inside` lie within one stride. Null if they have no such form. `strides`
/// are all that the array has anywhere.
mlir::Value buildSliceCheck(llvm::ArrayRef<SlicedAccess> accesses,
                            llvm::ArrayRef<Polynomial> strides, Builder &host,
                            Domain &domain);

} // namespace tornado

#endif // TORNADO_ANALYSIS_SLICES_H
