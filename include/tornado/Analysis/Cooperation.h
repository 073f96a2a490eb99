// Which inner loops of a nest several threads can share. The nest's arrays must
// be disjoint.

#ifndef TORNADO_ANALYSIS_COOPERATION_H
#define TORNADO_ANALYSIS_COOPERATION_H

#include "tornado/Analysis/Accesses.h"
#include "tornado/Analysis/Reductions.h"

namespace tornado {

/// An inner loop whose iterations may run in any order.
struct SharedLoop {
  mlir::scf::ForOp loop;
  llvm::SmallVector<Reduction> reductions;
  /// Its unconditional loads and stores of adjacent elements, which may all be
  /// done at the start and the end of a run of iterations.
  llvm::SmallVector<mlir::Operation *> contiguous;
  /// Its steps use the running values, which are all simple and in order here.
  bool isScan = false;
  /// Unless null, a loop around it whose iterations go to parts of the team.
  mlir::scf::ForOp rows = nullptr;

  /// Whether each of its reductions is one operator, such as a sum.
  bool isSimple() const {
    return llvm::all_of(reductions, [](const Reduction &reduction) {
      return reduction.kind == Reduction::Kind::Simple;
    });
  }
};

/// Whether a reduction of an inner loop may take its steps in another order.
bool canReorder(const Reduction &reduction, mlir::scf::ForOp loop);

/// Empty unless the loop's iterations are independent, apart from reductions
/// and, if its count is fixed, running totals. For `mayTally`, see
/// talliesAttrName.
std::optional<SharedLoop> findSharedLoop(mlir::scf::ForOp loop,
                                         bool mayTally = false);

/// The small loops along a nest's rows whose steps must stay in order, only
/// because of their running values. They have no `reductions`.
llvm::SmallVector<SharedLoop, 1> findRecurrences(NestOp nest);

/// The members that take one row, unless its length is known.
inline constexpr int usualRowTeam = 16;

struct Cooperation {
  llvm::SmallVector<SharedLoop, 2> loops;
  /// The one that gains most.
  mlir::scf::ForOp main;
  /// Its data is contiguous along the nest, not along the loop.
  bool interleaves = false;

  mlir::scf::ForOp rowsAround(mlir::scf::ForOp loop) const {
    for (const SharedLoop &shared : loops)
      if (shared.loop == loop)
        return shared.rows;
    return nullptr;
  }
  bool dividesTeams(mlir::scf::ForOp loop) const {
    return llvm::any_of(
        loops, [&](const SharedLoop &shared) { return shared.rows == loop; });
  }
};

/// Those in the nest's core, up to code that several threads must not run.
llvm::SmallVector<SharedLoop, 2> findSharedLoops(NestOp nest);

/// The same, with those that use local arrays, and those within branches and
/// within loops that all iterations of the nest go through alike. A team that
/// `isAlone` in its group may take its own way through those.
llvm::SmallVector<SharedLoop, 2> findDeepLoops(NestOp nest, bool isAlone);

/// The local arrays that a team needs in its group's memory.
struct TeamArrays {
  TeamArrays(NestOp nest, llvm::ArrayRef<SharedLoop> loops);

  /// Smaller teams would be too many for a group's memory.
  int leastMembers() const;
  unsigned groupBytes(bool isAlone) const;

  /// Each with its offset in a team's bytes.
  llvm::SmallVector<std::pair<AllocaOp, unsigned>, 2> places;
  unsigned bytes = 0;
};

/// `x` is the nest's fastest-varying dimension. Empty if nothing gains.
std::optional<Cooperation> findCooperation(const AccessAnalysis &analysis,
                                           llvm::ArrayRef<SharedLoop> loops,
                                           unsigned x);

} // namespace tornado

#endif // TORNADO_ANALYSIS_COOPERATION_H
