// What neighbouring iterations of a nest have in common, so that a work-group
// can fetch it once. The nest must have no trap, print, row or local array, and
// its roots must be disjoint.

#ifndef TORNADO_ANALYSIS_REUSE_H
#define TORNADO_ANALYSIS_REUSE_H

#include "tornado/Analysis/Accesses.h"

namespace tornado {

/// Inner loops that only fold values, and that every iteration runs alike. Many
/// iterations can go through them in step, in the loops' own order.
///
///   nest: { prologue; for u: for v: s = f(s, ...); epilogue }
struct Sweep {
  /// From the outermost. Each hands its values straight to the next.
  llvm::SmallVector<mlir::scf::ForOp, 2> loops;

  mlir::scf::ForOp outer() const { return loops.front(); }
  mlir::scf::ForOp inner() const { return loops.back(); }
};

std::optional<Sweep> findSweep(const AccessAnalysis &analysis);

/// The two dimensions that a tile spans. `y` may be abi::none.
struct TileAxes {
  unsigned x, y;
};

/// A sweep whose operands each leave out an axis of the tile: a matrix product
/// of any kind or, with no `y`, a loop over data that all iterations read.
struct Contraction {
  enum class Side : std::uint8_t { X, Y, Neither };
  struct Operand {
    mlir::Value value;
    Side side;
    /// Its data is contiguous in the sweep's counter.
    bool runsAlongSweep;
  };

  TileAxes axes;
  llvm::SmallVector<Operand> operands;
  /// How many operations remain for each iteration and step.
  unsigned work = 0;
};

/// `order` has the dimensions from the fastest-varying one.
std::optional<Contraction> findContraction(const AccessAnalysis &analysis,
                                           const Sweep &sweep,
                                           llvm::ArrayRef<unsigned> order);

/// A sweep that slides over its input, as a convolution does: some loads depend
/// on x only through x + v or x - v, where v is the innermost counter.
struct Window {
  struct Input {
    LoadOp load;
    /// The load, after the conversions that are its only use.
    mlir::Value value;
  };

  TileAxes axes;
  /// 1 or -1. For y it is 0 unless the next loop out slides along y.
  int directionX = 0, directionY = 0;
  llvm::SmallVector<Input> inputs;
};

std::optional<Window> findWindow(AccessAnalysis &analysis, const Sweep &sweep,
                                 llvm::ArrayRef<unsigned> order);

/// Loads that are contiguous along y, in a nest that writes along x.
struct Transposition {
  TileAxes axes;
  llvm::SmallVector<LoadOp> loads;
};

std::optional<Transposition> findTransposition(const AccessAnalysis &analysis,
                                               llvm::ArrayRef<unsigned> order);

} // namespace tornado

#endif // TORNADO_ANALYSIS_REUSE_H
