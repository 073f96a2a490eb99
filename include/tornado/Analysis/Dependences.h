// The dependence test. It asks whether two accesses can reach one byte, in
// iterations that stand in some relation, given that arrays are disjoint.

#ifndef TORNADO_ANALYSIS_DEPENDENCES_H
#define TORNADO_ANALYSIS_DEPENDENCES_H

#include "tornado/Analysis/Subscripts.h"
#include "tornado/Dialect/Elements.h"

namespace tornado {

/// Which executions of two accesses are compared.
struct Instances {
  /// The loops around this are in one iteration for both. Others are in any.
  mlir::Operation *within;
  /// Unless null, the first access's loop is in another iteration than the
  /// second's.
  mlir::scf::ForOp first = nullptr, second = first;
  /// That is an earlier one.
  bool isEarlier = false;
};

struct Conflict {
  mlir::Operation *first, *second;
};

class DependenceAnalysis {
public:
  explicit DependenceAnalysis(VariantOp variant);

  /// What it cannot rule out counts as a conflict.
  bool mayConflict(mlir::Operation *first, mlir::Operation *second,
                   const Instances &instances);
  std::optional<Conflict> findConflict(llvm::ArrayRef<mlir::Operation *> first,
                                       llvm::ArrayRef<mlir::Operation *> second,
                                       const Instances &instances);
  /// Between the iterations of a loop, in any of those of the loops from
  /// `within` inwards.
  std::optional<Conflict> findCarried(mlir::scf::ForOp loop,
                                      mlir::Operation *within);

  /// Makes the variant assume what the answers since the last call of either of
  /// these rest on.
  void commit();
  /// Returns that as a condition of the host's.
  mlir::Value takeCondition();
  void discard() {
    checks.clear();
    sliceChecks.clear();
  }

  /// For the rewrites that ask.
  Domain domain;

private:
  struct Check {
    Subscripts subscripts;
    unsigned width;
    llvm::StringRef name;
    bool operator==(const Check &) const = default;
  };

  bool keepToSlices(mlir::Value buffer, llvm::ArrayRef<mlir::Operation *> first,
                    llvm::ArrayRef<mlir::Operation *> second,
                    const Instances &instances);
  /// Each pending condition, and the name of its array.
  llvm::SmallVector<std::pair<mlir::Value, llvm::StringRef>> takeChecks();
  bool isApart(mlir::Operation *first, mlir::Operation *second,
               const Instances &instances, bool splitsConstants);
  void requireOverlap(Polyhedron &set, mlir::Operation *first,
                      mlir::Operation *second, mlir::Operation *within,
                      bool splitsConstants,
                      llvm::SmallVectorImpl<Check> &needed);
  LinearForm inSecond(const LinearForm &form, mlir::Operation *within) const;

  VariantOp variant;
  Domain opaque;
  llvm::DenseSet<Array> written;
  llvm::SmallVector<Check, 0> checks;
  llvm::SmallVector<std::pair<mlir::Value, llvm::StringRef>> sliceChecks;
  unsigned queries = 0;
};

/// Asks about each loop once. LLVM's filters ask twice, and an answer changes
/// when the analysis runs out of questions.
inline llvm::SmallVector<mlir::scf::ForOp>
selectLoops(llvm::ArrayRef<mlir::scf::ForOp> loops,
            llvm::function_ref<bool(mlir::scf::ForOp)> test) {
  llvm::SmallVector<mlir::scf::ForOp> chosen;
  llvm::copy_if(loops, std::back_inserter(chosen), test);
  return chosen;
}

} // namespace tornado

#endif // TORNADO_ANALYSIS_DEPENDENCES_H
