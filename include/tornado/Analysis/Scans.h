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

/// A value of which each iteration makes `a * s + b`, or that it combines with
/// something by one operator, or that it replaces.
struct Recurrence {
  unsigned position;
  /// Addition, if it may be scaled.
  Operator kind;
  ValueSet chain;
  /// Null if it has none. With `isMask` it is one less.
  mlir::Value modulus = nullptr;
  bool isMask = false;
};

std::optional<Recurrence> matchRecurrence(mlir::scf::ForOp loop,
                                          unsigned position);

/// Whether these values of all iterations can be worked out before any of them
/// runs, given that arrays do not overlap.
bool canComputeAhead(const ValueSet &values, mlir::Operation *loop);

} // namespace tornado

#endif // TORNADO_ANALYSIS_SCANS_H
