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

/// A number from 1 for each access. Those share one whose offsets are computed
/// alike, from the same data, so that in one iteration they may well be equal.
llvm::SmallVector<unsigned> numberElements(const AccessAnalysis &analysis);

} // namespace tornado

#endif // TORNADO_ANALYSIS_OFFSETS_H
