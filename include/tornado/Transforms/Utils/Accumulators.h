// The monoids that reductions use.

#ifndef TORNADO_TRANSFORMS_UTILS_ACCUMULATORS_H
#define TORNADO_TRANSFORMS_UTILS_ACCUMULATORS_H

#include "tornado/Analysis/Reductions.h"
#include "tornado/Dialect/Builder.h"

namespace tornado {

mlir::Value beats(Builder &builder, Preference preference,
                  mlir::Value candidate, mlir::Value incumbent);

/// What a stretch of an inner loop starts from when it runs apart from the
/// rest. The reductions are simple ones, or best keys that no equal replaces.
llvm::SmallVector<mlir::Value> startOfPart(Builder &builder,
                                           llvm::ArrayRef<Reduction> reductions,
                                           mlir::ValueRange initial);
/// The running values after such a stretch.
llvm::SmallVector<mlir::Value> appendPart(Builder &builder,
                                          llvm::ArrayRef<Reduction> reductions,
                                          mlir::ValueRange running,
                                          mlir::ValueRange part);

/// A condition in the combiner without which it keeps the earlier state, and
/// would keep any later one too.
std::optional<Literal> findScreen(AccumulatorOp accumulator);

/// Its state is one value.
AccumulatorOp buildOperatorAccumulator(Builder &builder, llvm::StringRef name,
                                       Operator kind, mlir::TypedAttr identity);

/// Its state is the real and the imaginary part.
AccumulatorOp buildComplexProductAccumulator(Builder &builder,
                                             llvm::StringRef name,
                                             mlir::Type type);

/// Its state is whether a value was assigned, and the value. The order does not
/// matter if every iteration assigns the same one.
AccumulatorOp buildLastAccumulator(Builder &builder, llvm::StringRef name,
                                   mlir::Type type, bool ordered);

/// Its state is the iteration that found the best candidate, as `depth`
/// counters or as many times -1, then the key and its companions. The iteration
/// settles ties, even those of -0.0 and +0.0, so shares may come in any order.
AccumulatorOp buildBestAccumulator(Builder &builder, llvm::StringRef name,
                                   Preference preference, mlir::TypeRange types,
                                   unsigned depth);

/// Its state is whether there is a candidate, a key for each preference, and
/// the companions.
AccumulatorOp buildOrderAccumulator(Builder &builder, llvm::StringRef name,
                                    llvm::ArrayRef<Preference> preferences,
                                    mlir::TypeRange state);

/// For a comparison that any NaN wins. Its state is whether a candidate was
/// taken, whether one of those was a NaN, the key, and the key's companions.
AccumulatorOp buildNanTakingAccumulator(Builder &builder, llvm::StringRef name,
                                        Preference preference,
                                        mlir::TypeRange types);

/// The accumulator's result, combined after the state that came before it.
llvm::SmallVector<mlir::Value> buildFinalState(Builder &builder,
                                               AccumulatorOp accumulator,
                                               mlir::ValueRange initial);

} // namespace tornado

#endif // TORNADO_TRANSFORMS_UTILS_ACCUMULATORS_H
