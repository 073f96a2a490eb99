// What neighbouring iterations of a nest have in common, so that a work-group
// can fetch it once. The nest's arrays must be disjoint.

#ifndef TORNADO_ANALYSIS_REUSE_H
#define TORNADO_ANALYSIS_REUSE_H

#include "tornado/Analysis/Accesses.h"
#include "tornado/Analysis/Domain.h"

namespace tornado {

/// The block in which a nest does its work: its own, or that of the branches
/// around all of it, as in a triangle.
mlir::Block &coreOf(NestOp nest);

/// Inner loops that only fold values. Many iterations can go through them in
/// step, in the loops' own order, and then do all the rest.
///
///   nest: { prologue; for u: for v: s = f(s, ...); epilogue }
struct ReductionLoops {
  /// From the outermost. Each hands its values straight to the next, and has a
  /// fixed count unless it is the only one.
  llvm::SmallVector<mlir::scf::ForOp, 2> loops;

  mlir::scf::ForOp outer() const { return loops.front(); }
  mlir::scf::ForOp inner() const { return loops.back(); }
};

std::optional<ReductionLoops>
findReductionLoops(const AccessAnalysis &analysis);

inline constexpr unsigned noAxis = ~0U;

/// The two dimensions that a tile spans.
struct TileAxes {
  unsigned x, y = noAxis;
};

/// The part of a tile and of its innermost loop that is in the nest. The
/// coefficients of x, y and that loop's counter are -1, 0 or 1.
struct TileDomain {
  /// From the branches around the loops, and from `stepGuard`.
  Constraints points, steps;
  /// Unless null, a branch that is all of a step, and passes the running values
  /// on unchanged if it is not taken.
  mlir::scf::IfOp stepGuard = nullptr;

  /// Whether some constraints rise with a counter and others fall.
  bool isBand(unsigned counter) const;
};

/// Empty if a branch around the loops has no such form.
std::optional<TileDomain>
findTileDomain(Domain &domain, const ReductionLoops &loops, TileAxes axes);

/// The values of a step that each leave out an axis of the tile. With both
/// sides it is a matrix product of some kind; with no y, a loop over data that
/// all iterations read.
struct SharedOperands {
  struct Operand {
    mlir::Value value;
    /// The axis that it does change along: 0, 1 or -1.
    int side;
    /// Its data is contiguous in the loop's counter.
    bool runsAlongLoop;
  };

  TileAxes axes;
  llvm::SmallVector<Operand> operands;
  /// How many operations remain for each iteration and step.
  unsigned work = 0;
  bool isMasked = false;
};

/// `order` has the dimensions from the fastest-varying one.
std::optional<SharedOperands> findSharedOperands(const AccessAnalysis &analysis,
                                                 const ReductionLoops &loops,
                                                 llvm::ArrayRef<int> order);

/// Loads that slide over their array, as in a convolution: they depend on x
/// only through x + v or x - v, where v is the innermost counter.
struct SlidingLoads {
  TileAxes axes;
  /// 1 or -1. For y it is 0 unless the next loop out slides along y.
  int directionX = 0, directionY = 0;
  /// Each load, after the conversions that are its only use.
  llvm::SmallVector<mlir::Value> values;
};

std::optional<SlidingLoads> findSlidingLoads(AccessAnalysis &analysis,
                                             const ReductionLoops &loops,
                                             llvm::ArrayRef<int> order);

/// Loads that are contiguous along y, in a nest that writes along x.
struct CrossedLoads {
  TileAxes axes;
  llvm::SmallVector<mlir::Value> values;
};

std::optional<CrossedLoads> findCrossedLoads(const AccessAnalysis &analysis,
                                             llvm::ArrayRef<int> order);

} // namespace tornado

#endif // TORNADO_ANALYSIS_REUSE_H
