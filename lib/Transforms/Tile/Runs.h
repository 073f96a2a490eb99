// Emits adjacent steps of an inner loop together, so that what they share is
// computed once and what adjoins moves as vectors.

#ifndef TORNADO_LIB_TRANSFORMS_TILE_RUNS_H
#define TORNADO_LIB_TRANSFORMS_TILE_RUNS_H

#include "Bytewise.h"
#include "tornado/Analysis/Runs.h"

#include "mlir/IR/IRMapping.h"

namespace tornado {

class RunEmitter {
public:
  using Lanes = llvm::SmallVector<mlir::IRMapping, 0>;

  /// `outside` maps what the loop uses. Steps are i32 values.
  RunEmitter(Builder &builder, mlir::scf::ForOp loop, const Run &run,
             const mlir::IRMapping &outside, bool forCpu);

  /// The first step at which a run may start, or `count` if there is none. The
  /// count must be at least one.
  mlir::Value findHead(mlir::Value count);
  /// An i64 that is zero if a run may start at a step.
  mlir::Value findMisfit(mlir::Value step);
  /// Gives each step of a run its shared values and contiguous loads. `then`
  /// may use their bytes as words.
  Lanes start(mlir::Value first,
              llvm::function_ref<void(Bytewise &)> then = {});
  /// Runs the rest of a step, but for contiguous stores, from the running
  /// values in `state`. It leaves them as they are.
  void continueStep(mlir::IRMapping &lane, llvm::ArrayRef<Variable> state);
  /// Runs a step that is in no run.
  mlir::IRMapping runStep(mlir::Value step, llvm::ArrayRef<Variable> state);
  void store(Lanes &lanes);

private:
  mlir::IRMapping mappingAt(mlir::Value step);
  mlir::Value addressAt(mlir::Operation *access, mlir::Value step);
  mlir::Value valueAt(const Run::Dividend &dividend, mlir::Value step);
  unsigned pieceOf(const Run::Contiguous &contiguous) const;
  void load(const Run::Contiguous &contiguous, Lanes &lanes,
            Bytewise &bytewise);

  Builder &builder;
  mlir::scf::ForOp loop;
  const Run &run;
  const mlir::IRMapping &outside;
  const bool forCpu;
};

} // namespace tornado

#endif // TORNADO_LIB_TRANSFORMS_TILE_RUNS_H
