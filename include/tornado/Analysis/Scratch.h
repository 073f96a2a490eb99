// Arrays that carry nothing from one iteration of a loop to the next.

#ifndef TORNADO_ANALYSIS_SCRATCH_H
#define TORNADO_ANALYSIS_SCRATCH_H

#include "tornado/Analysis/Domain.h"

namespace tornado {

/// Each iteration of `loop` stores all of these elements before it reads any,
/// and nothing touches the array in any other place.
struct ScratchRow {
  /// An `scf.for` or a nest.
  mlir::Operation *loop;
  /// The offset of the first element.
  Polynomial start;
  mlir::Value count;
  /// In bytes, from each element to the next.
  std::int64_t step;
  mlir::Type type;
  llvm::SmallVector<mlir::Operation *> accesses;
};

std::optional<ScratchRow> findScratchRow(mlir::Value buffer, Domain &domain);

/// Whether the loop runs in every iteration of those around it, and all have
/// fixed counts.
bool isInRectangle(mlir::Operation *loop, mlir::Operation *scope);

} // namespace tornado

#endif // TORNADO_ANALYSIS_SCRATCH_H
