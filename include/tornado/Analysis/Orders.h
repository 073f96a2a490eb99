// The best element by an order that several comparisons spell out. Whatever
// their arrangement, it is found by trying each way in which they can fall.
//
//   if (g > best || (g == best && f < chosen)) { best = g; chosen = f; }

#ifndef TORNADO_ANALYSIS_ORDERS_H
#define TORNADO_ANALYSIS_ORDERS_H

#include "tornado/Analysis/Reductions.h"

namespace tornado {

struct BestByOrder {
  struct Key {
    /// In terms of the carried values.
    mlir::Value incumbent;
    Preference preference;
  };

  /// Of the carried values that are replaced together.
  llvm::SmallVector<unsigned> positions;
  /// One of them that is assigned just when the candidate wins.
  unsigned witness = 0;
  /// From the most significant. Only the last can be `orEqual`.
  llvm::SmallVector<Key> keys;
  /// A test that there is no incumbent yet.
  std::optional<Literal> isVacant;
  /// The order holds only while these meet no NaN.
  llvm::SmallVector<mlir::Operation *> floatTests;
};

std::optional<BestByOrder> matchOrder(mlir::scf::ForOp loop, unsigned position);

} // namespace tornado

#endif // TORNADO_ANALYSIS_ORDERS_H
