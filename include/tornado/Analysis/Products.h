// Nests that multiply matrices, in whatever dimensions they are spelled.

#ifndef TORNADO_ANALYSIS_PRODUCTS_H
#define TORNADO_ANALYSIS_PRODUCTS_H

#include "tornado/Analysis/Reuse.h"
#include "tornado/Dialect/Plan.h"

namespace tornado {

/// Reduction loops that only add products, and may do so in any order. Side 0
/// of a product leaves out the dimensions of side 1, and the other way round.
struct SumOfProducts {
  struct Operand {
    llvm::SmallVector<mlir::Value, 2> factors;
    /// The term is skipped unless they hold.
    llvm::SmallVector<Literal, 2> guards;
  };
  struct Term {
    std::array<Operand, 2> sides;
    bool isNegated = false;
  };

  /// From the outermost. Their counts are fixed.
  llvm::SmallVector<mlir::scf::ForOp, 3> loops;
  llvm::SmallVector<Term, 1> terms;
  /// The terms are all taken from the initial value.
  bool isSubtracted = false;
  /// Each side's own dimensions, and the others. The fastest comes first.
  std::array<Pair, 2> dimensions;
  Pair batch;

  /// The loads that some points or steps skip.
  llvm::SmallVector<LoadOp> guarded;
  /// The loads whose next step reads the next element.
  llvm::SmallVector<LoadOp> contiguous;
  /// Whether a side's data lies along the innermost loop.
  std::array<bool, 2> runsAlongLoop{};

  mlir::Type type() const { return loops[0]->getResult(0).getType(); }
  bool isMasked() const;
  /// The narrowest that hold all operands exactly, if they suit tensor cores.
  std::optional<std::array<Format, 2>> findFormats() const;
};

/// `order` has the dimensions from the fastest, which goes to side 0.
std::optional<SumOfProducts> findSumOfProducts(const AccessAnalysis &analysis,
                                               llvm::ArrayRef<int> order);

} // namespace tornado

#endif // TORNADO_ANALYSIS_PRODUCTS_H
