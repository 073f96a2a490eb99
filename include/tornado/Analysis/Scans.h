#ifndef TORNADO_ANALYSIS_SCANS_H
#define TORNADO_ANALYSIS_SCANS_H

#include "tornado/Analysis/Flow.h"

namespace tornado {

/// A running total: iterations may use it, but what they add does not depend on
/// it.
struct Scan {
  unsigned position;
  Operator kind;
  /// The values through which the total passes within an iteration.
  ValueSet chain;
  /// Its share is read after a store through another root.
  bool needsDisjoint;
};

std::optional<Scan> matchScan(mlir::scf::ForOp loop, unsigned position);

} // namespace tornado

#endif // TORNADO_ANALYSIS_SCANS_H
