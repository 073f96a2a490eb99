// What can be said of offsets that have no linear form.

#ifndef TORNADO_ANALYSIS_OFFSETS_H
#define TORNADO_ANALYSIS_OFFSETS_H

#include "tornado/Analysis/Accesses.h"

namespace tornado {

/// The integers that are `phase` plus a multiple of `period`.
struct Congruence {
  std::uint64_t period = 1;
  std::int64_t phase = 0;
};

/// It tells apart the fields of a computed element.
Congruence congruenceOf(mlir::Value offset);

/// Equal for values that are computed alike, from the same data. It does not
/// look into branches and inner loops, so it errs towards equal.
class Fingerprints {
public:
  explicit Fingerprints(mlir::Operation *scope) : scope(scope) {}

  llvm::hash_code of(mlir::Value value);

private:
  llvm::hash_code compute(mlir::Value value);

  mlir::Operation *scope;
  llvm::DenseMap<mlir::Value, llvm::hash_code> known;
};

/// A number from 1 for each access. Those share one whose offsets are computed
/// alike, so that in one iteration they may well be equal.
llvm::SmallVector<unsigned> numberElements(const AccessAnalysis &analysis);

} // namespace tornado

#endif // TORNADO_ANALYSIS_OFFSETS_H
