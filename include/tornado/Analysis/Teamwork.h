// Which inner loops of a nest several work-items can share. The nest must have
// no trap, print, row or local array, and its roots must be disjoint.

#ifndef TORNADO_ANALYSIS_TEAMWORK_H
#define TORNADO_ANALYSIS_TEAMWORK_H

#include "tornado/Analysis/Accesses.h"
#include "tornado/Analysis/Reductions.h"

namespace tornado {

/// An inner loop whose iterations may run in any order.
struct SpreadLoop {
  mlir::scf::ForOp loop;
  llvm::SmallVector<Reduction> reductions;
  /// Its unconditional loads and stores of adjacent elements, which may all be
  /// done at the start and the end of a run of iterations.
  llvm::SmallVector<mlir::Operation *> contiguous;
};

/// Empty unless the loop's iterations are independent, apart from reductions.
std::optional<SpreadLoop> findSpread(const AccessAnalysis &analysis,
                                     mlir::scf::ForOp loop);

struct Teamwork {
  /// They lie in the nest's own block.
  llvm::SmallVector<SpreadLoop, 2> loops;
  /// The counter of the loop that gains most.
  unsigned counter = 0;
  /// Its data is contiguous along the nest, not along the loop.
  bool interleaves = false;
};

/// `x` is the nest's fastest-varying dimension.
std::optional<Teamwork> findTeamwork(const AccessAnalysis &analysis,
                                     unsigned x);

} // namespace tornado

#endif // TORNADO_ANALYSIS_TEAMWORK_H
