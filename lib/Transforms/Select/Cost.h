// How long a schedule takes, in the time of one arithmetic operation of one
// thread. It needs only to tell apart variants that differ several times over.

#ifndef TORNADO_LIB_TRANSFORMS_SELECT_COST_H
#define TORNADO_LIB_TRANSFORMS_SELECT_COST_H

#include "Formula.h"
#include "tornado/Analysis/Cooperation.h"
#include "tornado/Analysis/Reuse.h"
#include "tornado/Dialect/Plan.h"

namespace tornado {

class CostModel {
public:
  CostModel(const AccessAnalysis &analysis, Builder &host);

  Formula count(unsigned dimension) const;
  Formula iterations() const;
  Formula units() const { return {host, host.query(Query::ComputeUnits)}; }
  /// An inner loop's usual count.
  Formula tripsOf(mlir::scf::ForOp loop) const;

  /// With an iteration to each thread, and adjacent threads along `x`.
  Formula onThreads(unsigned x) const;
  /// With each iteration's shared loops divided among so many threads.
  Formula inCooperation(const Cooperation &cooperation, unsigned x,
                        Formula members) const;
  /// What all members add by running the code around the shared loops.
  Formula toRepeat(const Cooperation &cooperation, Formula members) const;
  Formula countTiles(TileAxes axes, const Layout &layout) const;
  /// With so many hundredths of an operation for each point and step.
  Formula inTiles(Formula tiles, const Layout &layout, Formula steps,
                  std::int64_t rate) const;
  /// For a kernel that only moves data.
  Formula toMove(Formula bytes) const;

  Formula onCpu(unsigned x) const;
  Formula inCpuTiles(unsigned x) const;

  /// What one more kernel adds.
  static constexpr std::int64_t launch = 400000;

private:
  using Weigh = llvm::function_ref<std::int64_t(const Access &)>;
  using Share = llvm::function_ref<Formula(mlir::scf::ForOp)>;

  /// `share` gives the steps of each loop, if not all.
  Formula workOf(mlir::Operation *op, Weigh weigh, Share share = {}) const;
  Formula stepsOf(mlir::Operation *op, Share share) const;
  /// Of a loop that is not shared itself.
  Formula stepsOfMember(const Cooperation &cooperation, mlir::scf::ForOp loop,
                        Formula members) const;
  std::int64_t weighOnGpu(const Access &access, unsigned along) const;
  Formula onGpu(Formula work, Formula groups, Formula steps) const;

  const AccessAnalysis &analysis;
  Builder &host;
  llvm::DenseMap<mlir::Operation *, const Access *> accessOf;
};

} // namespace tornado

#endif // TORNADO_LIB_TRANSFORMS_SELECT_COST_H
