// Where an iteration needs something from those before it, loops that run
// before the general variant's own work that out.

#ifndef TORNADO_LIB_TRANSFORMS_NORMALIZE_STAGES_H
#define TORNADO_LIB_TRANSFORMS_NORMALIZE_STAGES_H

#include "tornado/Analysis/Summary.h"
#include "tornado/Dialect/Builder.h"

#include "mlir/IR/IRMapping.h"

namespace tornado {

/// The number of an iteration of some nested loops.
mlir::Value flatIteration(Builder &builder,
                          llvm::ArrayRef<mlir::scf::ForOp> loops);

/// A temporary array.
struct Column {
  mlir::Value get(Builder &builder, mlir::Value index) const {
    return builder.load(type, buffer,
                        builder.mul(builder.widen(index), byteWidth(type)));
  }
  void set(Builder &builder, mlir::Value index, mlir::Value value) const {
    builder.store(value, buffer,
                  builder.mul(builder.widen(index), byteWidth(type)));
  }

  mlir::Type type;
  mlir::Value buffer;
};

class Stages {
public:
  Stages(const Summary &source, VariantOp variant,
         llvm::ArrayRef<mlir::scf::ForOp> dimensions);

  Column allocate(mlir::Type type, mlir::Value count, llvm::StringRef name);
  /// Adds a parallel loop before the variant's own.
  void add(mlir::Value count, llvm::function_ref<void(mlir::Value)> body);
  /// Loops, in order, over one of the parts of a range.
  void forPart(mlir::Value part, mlir::Value length, mlir::Value total,
               llvm::function_ref<void(mlir::Value)> body);
  /// Has the loop fall back. See Summary::checksRaces.
  void declineUnless(Builder &at, mlir::Value holds) const;

  const Summary &source;
  VariantOp variant;
  llvm::SmallVector<mlir::scf::ForOp> dimensions;
  /// The outermost of those.
  mlir::scf::ForOp loop;
  /// The second inserts into the stage that is being added.
  Builder host, builder;
};

/// Has the copy of each abi::Windowed access tested. Iterations also claim what
/// they use of such an array, unless all their writes commute.
void checkWindows(Stages &stages, const mlir::IRMapping &copies);

/// Replaces each `tornado.running` by a load.
void computeRunningValues(Stages &stages);

/// Likewise for the result of each ranked atomic.
void computeRanks(Stages &stages);

} // namespace tornado

#endif // TORNADO_LIB_TRANSFORMS_NORMALIZE_STAGES_H
