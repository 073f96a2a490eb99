// What the rewrites ask about a loop.

#include "Restructure.h"

using namespace mlir;

namespace tornado {

static constexpr std::int64_t maxTrivialSteps = 16;

/// Beyond this, repeating code costs more than threads gain.
static constexpr unsigned maxRepeatedOperations = 200;

static std::int64_t stepsOf(Operation *op) {
  std::int64_t inner = 1;
  for (Region &region : op->getRegions())
    for (Operation &part : region.getOps())
      inner = std::max(inner, stepsOf(&part));
  if (!isa<scf::ForOp, scf::WhileOp>(op))
    return inner;
  auto loop = dyn_cast<scf::ForOp>(op);
  const std::int64_t many = maxTrivialSteps + 1;
  const std::int64_t count =
      loop && countOf(loop) ? constantOf(countOf(loop)).value_or(many) : many;
  return std::min(std::clamp<std::int64_t>(count, 0, many) * inner, many);
}

bool isTrivial(scf::ForOp loop) { return stepsOf(loop) <= maxTrivialSteps; }

SmallVector<scf::ForOp> loopsIn(Block &block) {
  SmallVector<scf::ForOp> loops;
  for (Operation &op : block) {
    if (auto loop = dyn_cast<scf::ForOp>(op); loop && countOf(loop))
      loops.push_back(loop);
    if (isa<scf::IfOp>(op) && op.getNumResults() == 0)
      for (Region &side : op.getRegions())
        if (!side.empty())
          loops.append(loopsIn(side.front()));
  }
  return loops;
}

bool isParallel(scf::ForOp loop, DependenceAnalysis &analysis) {
  return countOf(loop) && loop.getNumResults() == 0 &&
         !analysis.findCarried(loop, loop);
}

static bool isRepeatable(Operation &op, scf::ForOp outer, scf::ForOp inner,
                         DependenceAnalysis &analysis) {
  if (stepsOf(&op) > maxTrivialSteps)
    return false;
  const bool isSeen =
      op.walk([&](Operation *part) {
          auto store = dyn_cast<StoreOp>(part);
          const bool isLocal = store &&
                               store.getBuffer().getDefiningOp<AllocaOp>() &&
                               !isInvariant(store.getBuffer(), outer);
          return hasOwnEffect(part) && !isLocal ? WalkResult::interrupt()
                                                : WalkResult::advance();
        }).wasInterrupted();
  const auto loads =
      llvm::filter_to_vector(accessesIn(&op), llvm::IsaPred<LoadOp>);
  // The iterations of an annotated loop are apart already.
  Operation *within = outer->hasAttr(independentAttrName)
                          ? outer.getBody()->getTerminator()
                          : outer.getOperation();
  return !isSeen && (loads.empty() || !analysis.findConflict(
                                          loads, accessesIn(inner), {within}));
}

scf::ForOp findSoleInner(scf::ForOp outer, DependenceAnalysis &analysis) {
  const SmallVector<scf::ForOp> loops = loopsIn(*outer.getBody());
  const auto found = llvm::find_if(
      llvm::reverse(loops), [](scf::ForOp loop) { return hasEffect(loop); });
  if (found == loops.rend())
    return nullptr;
  scf::ForOp inner = *found;
  unsigned repeated = 0;
  for (Operation *holder = inner; holder != outer;
       holder = holder->getParentOp()) {
    for (Region &region : holder->getParentOp()->getRegions())
      for (Operation &op : region.getOps()) {
        if (&op == holder)
          continue;
        const bool isBefore =
            op.getBlock() == holder->getBlock() && op.isBeforeInBlock(holder);
        repeated += countOperations(&op);
        if (isBefore ? !isRepeatable(op, outer, inner, analysis)
                     : hasEffect(&op))
          return nullptr;
      }
  }
  return repeated <= maxRepeatedOperations ||
                 inner->hasAttr(independentAttrName)
             ? inner
             : nullptr;
}

} // namespace tornado
