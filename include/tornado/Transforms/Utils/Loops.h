// Rewrites of one counted loop in a variant.

#ifndef TORNADO_TRANSFORMS_UTILS_LOOPS_H
#define TORNADO_TRANSFORMS_UTILS_LOOPS_H

#include "tornado/Analysis/Domain.h"

namespace tornado {

/// Moves a loop's body to the builder's position, for one value of its counter,
/// and erases the loop. Nothing may use its results.
void inlineBody(Builder &builder, mlir::scf::ForOp loop, mlir::Value counter);

/// Copies one step of a loop, and returns the running values that it leaves.
llvm::SmallVector<mlir::Value>
cloneStep(Builder &builder, mlir::scf::ForOp loop, mlir::IRMapping mapping,
          mlir::Value step, mlir::ValueRange running);

/// A loop like `like`, from zero.
mlir::scf::ForOp
makeLoop(Builder &builder, mlir::scf::ForOp like, mlir::Value count,
         mlir::ValueRange initial,
         llvm::function_ref<llvm::SmallVector<mlir::Value>(mlir::Value,
                                                           mlir::ValueRange)>
             step);

/// The quotient and the remainder of two counts, in a kernel.
std::pair<mlir::Value, mlir::Value> divide(Builder &builder, mlir::Value count,
                                           mlir::Value divisor);

/// An iteration's number among all of the nest's.
mlir::Value numberOf(Builder &builder, NestOp nest, mlir::ValueRange counters);

/// Writes each linear offset as a sum over the counters that it really has.
void rebuildOffsets(Domain &domain);

/// Limits that say exactly how long a loop is. Empty if there are none.
llvm::SmallVector<LinearForm, 1> exactLimitsOf(mlir::scf::ForOp loop,
                                               Domain &domain);

/// The least of the limits, and no less than zero.
mlir::Value buildCount(Builder &builder, llvm::ArrayRef<LinearForm> limits,
                       const Domain &domain);

/// A host value that no count of the loop exceeds. Null if there is none.
mlir::Value boundOf(mlir::scf::ForOp loop, Domain &domain);
bool hasBound(mlir::scf::ForOp loop, Domain &domain);

/// Makes the tests around all that a loop does its bounds.
///
///   for j < n: if (j <= i) f(j)   ==>   for j < min(n, i + 1): f(j)
bool tighten(mlir::scf::ForOp loop, Domain &domain);

/// Where the condition fails, the loop's results are its initial values.
void putUnderBranch(mlir::scf::ForOp loop, mlir::Value condition);

/// Moves out of an inner loop the tests around all of it that it does not
/// change.
bool unswitch(mlir::scf::ForOp loop);

/// The reverse of `tighten`, for a loop that has a bound. Its counter is
/// shifted so that fewer offsets change with outer ones. `scope` holds those.
///
///   for j < n - i: f(a[i + j])   ==>   for j < n: if (j >= i) f(a[j])
void widenToBox(mlir::scf::ForOp loop, mlir::Operation *scope);

/// Device memory with so many bytes for each iteration of a loop and of all the
/// loops around it, which must have bounds. With `isTurned`, those of the next
/// loop out are the ones that adjoin.
struct Expansion {
  Expansion(mlir::scf::ForOp loop, mlir::Value bytes, llvm::StringRef name,
            Domain &domain, bool isTurned = false);

  /// Where an iteration's bytes start.
  mlir::Value offset(Builder &builder,
                     const mlir::IRMapping &mapping = {}) const;

  mlir::Value buffer;
  /// From the slowest.
  llvm::SmallVector<mlir::Value> counters, strides;
};

/// Gives a local array of a loop's iterations an Expansion in its place.
void expandArray(AllocaOp array, mlir::scf::ForOp loop, Domain &domain);

} // namespace tornado

#endif // TORNADO_TRANSFORMS_UTILS_LOOPS_H
