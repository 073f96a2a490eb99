// What an iteration gets from others, through atomics and running values. No
// inspector can work that out.

#ifndef TORNADO_ANALYSIS_RACES_H
#define TORNADO_ANALYSIS_RACES_H

#include "tornado/Analysis/Flow.h"

namespace tornado {

/// Whether it is one of the source's own atomic operations.
inline bool isSharedAtomic(mlir::Operation *op) {
  return mlir::isa<AtomicOp, CompareExchangeOp>(op) &&
         op->hasAttr(sharedAttrName);
}

inline bool hasRaces(mlir::Operation *scope) {
  return holds<AtomicOp, CompareExchangeOp, RunningOp>(scope);
}

class Races {
public:
  explicit Races(mlir::Operation *scope);

  bool decide(mlir::Value value) const { return values.contains(value); }
  /// Whether they decide that an operation runs, or how often.
  bool steer(mlir::Operation *op) const;

private:
  void add(mlir::Value source);

  mlir::Operation *scope;
  llvm::DenseSet<mlir::Value> values;
  llvm::SetVector<mlir::Operation *> effects;
};

} // namespace tornado

#endif // TORNADO_ANALYSIS_RACES_H
