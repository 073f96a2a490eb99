// The steps that bring the loops of a variant to their normal form.

#ifndef TORNADO_LIB_TRANSFORMS_NORMALIZE_NORMALFORM_H
#define TORNADO_LIB_TRANSFORMS_NORMALIZE_NORMALFORM_H

#include "tornado/Dialect/Builder.h"

namespace tornado {

/// Gives each iteration a row of a temporary in place of a marked scratch row,
/// and adds a loop that copies the last one out.
mlir::LogicalResult expandScratchRows(VariantOp variant);

/// Gives a triangle back its own bound, in place of the width that the source's
/// nest has.
void restoreRaggedLoop(VariantOp variant);

/// A view of `count` elements, as from `subspan` or `substr`, has the rest of
/// its parent if that is the largest size. Assumes that it is not.
void assumeCountsGiven(VariantOp variant);

/// Writes counts, offsets and tests as 64-bit sums of counters, whatever types
/// and pointers the source has.
void rebuildArithmetic(VariantOp variant);

/// Gives a product's two loops back to a source that has collapsed them.
/// Returns whether it has.
///
///   for p < n * m: f(p / m, p % m)   ==>   for i < n: for j < m: f(i, j)
bool splitByDivisor(VariantOp variant);

/// Makes guards into bounds, and assertions about counters into assumptions.
void absorbTests(VariantOp variant);

/// Declares each local array in the innermost loop that it carries nothing
/// through, and unrolls the short loops over it, so that it may become scalars.
void narrowLocalArrays(VariantOp variant);

} // namespace tornado

#endif // TORNADO_LIB_TRANSFORMS_NORMALIZE_NORMALFORM_H
