// What adjacent steps of an inner loop have in common. Packed data is read as
// `blocks[k / 32].values[k % 32]`, which is not linear in k. But in a run that
// starts at a multiple of its length, the block is one and the values adjoin.

#ifndef TORNADO_ANALYSIS_RUNS_H
#define TORNADO_ANALYSIS_RUNS_H

#include "tornado/Analysis/Cooperation.h"
#include "tornado/Dialect/Elements.h"

namespace tornado {

struct Run {
  /// A value that grows by one with each step.
  struct Dividend {
    mlir::Value value;
    bool mustBeNatural = false;
  };
  struct Contiguous {
    mlir::Operation *access;
    /// Runs start a multiple of so many elements apart in memory.
    unsigned piece;
  };

  /// How many steps it has: a power of two.
  unsigned lanes = 1;
  /// All below holds if these are multiples of that at the first step.
  llvm::SmallVector<Dividend, 1> dividends = {};
  /// Accesses that may all be done at the start and the end of the run.
  llvm::SmallVector<Contiguous> contiguous = {};
  /// Operations that give the same in every step.
  llvm::SmallVector<mlir::Operation *> shared = {};

  bool isContiguous(mlir::Operation *op) const {
    return llvm::any_of(contiguous,
                        [&](Contiguous one) { return one.access == op; });
  }
};

/// The longest run of at most `lanes` steps in which all divided indices give
/// shared or contiguous loads. If there is none, one of `lanes` steps that has
/// no dividends. With `outer`, pieces are those that suit all of its steps.
Run findRun(const SharedLoop &spread, unsigned lanes,
            mlir::scf::ForOp outer = {});

} // namespace tornado

#endif // TORNADO_ANALYSIS_RUNS_H
