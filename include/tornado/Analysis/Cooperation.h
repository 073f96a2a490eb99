// Which inner loops of a nest several threads can share. The nest's arrays must
// be disjoint.

#ifndef TORNADO_ANALYSIS_COOPERATION_H
#define TORNADO_ANALYSIS_COOPERATION_H

#include "tornado/Analysis/Accesses.h"
#include "tornado/Analysis/Reductions.h"

namespace tornado {

/// An inner loop whose iterations may run in any order.
struct SharedLoop {
  mlir::scf::ForOp loop;
  llvm::SmallVector<Reduction> reductions;
  /// Its unconditional loads and stores of adjacent elements, which may all be
  /// done at the start and the end of a run of iterations.
  llvm::SmallVector<mlir::Operation *> contiguous;
  /// Its steps use the running values, which are all simple and in order here.
  bool isScan = false;

  /// Whether each of its reductions is one operator, such as a sum.
  bool isSimple() const {
    return llvm::all_of(reductions, [](const Reduction &reduction) {
      return reduction.kind == Reduction::Kind::Simple;
    });
  }
};

/// Whether a reduction of an inner loop may take its steps in another order.
bool canReorder(const Reduction &reduction, mlir::scf::ForOp loop);

/// Empty unless the loop's iterations are independent, apart from reductions
/// and, if its count is fixed, running totals.
std::optional<SharedLoop> findSharedLoop(mlir::scf::ForOp loop);

/// The small loops along a nest's rows whose steps must stay in order, only
/// because of their running values. They have no `reductions`.
llvm::SmallVector<SharedLoop, 1> findRecurrences(NestOp nest);

struct Cooperation {
  /// They lie in the nest's core.
  llvm::SmallVector<SharedLoop, 2> loops;
  /// The one that gains most.
  mlir::scf::ForOp main;
  /// Its data is contiguous along the nest, not along the loop.
  bool interleaves = false;
};

/// Empty if some code of the nest must not be run by several threads.
llvm::SmallVector<SharedLoop, 2> findSharedLoops(NestOp nest);

/// `x` is the nest's fastest-varying dimension. Empty if nothing gains.
std::optional<Cooperation> findCooperation(const AccessAnalysis &analysis,
                                           unsigned x);

} // namespace tornado

#endif // TORNADO_ANALYSIS_COOPERATION_H
