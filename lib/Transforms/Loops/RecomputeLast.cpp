#include "Restructure.h"

#include "tornado/Analysis/Reductions.h"
#include "tornado/Analysis/Scans.h"
#include "tornado/Transforms/Utils/Evaluate.h"
#include "tornado/Transforms/Utils/Loops.h"

using namespace mlir;

namespace tornado {

/// Whether what a step passes on follows from its counter, by a little code
/// that gives the same whenever it runs.
static bool isRecomputable(scf::ForOp loop, unsigned position) {
  constexpr std::size_t mostValues = 24;
  const ValueSet slice = backwardSlice(loop.getYieldedValues()[position], loop);
  const SmallVector<Operation *> all =
      accessesIn(loop->getParentOfType<VariantOp>());
  auto isWritten = [&](Value buffer) {
    return llvm::any_of(all, [&](Operation *access) {
      return isa<StoreOp>(access) &&
             arrayOf(bufferOf(access)) == arrayOf(buffer);
    });
  };
  return slice.contains(loop.getInductionVar()) && slice.size() <= mostValues &&
         llvm::all_of(slice, [&](Value value) {
           Operation *op = value.getDefiningOp();
           if (auto load = dyn_cast_or_null<LoadOp>(op))
             return load.getBuffer().getDefiningOp<RootOp>() &&
                    !isWritten(load.getBuffer());
           return op ? isHarmless(op) : value == loop.getInductionVar();
         });
}

static void replace(scf::ForOp loop, ArrayRef<unsigned> lasts) {
  Builder builder(loop);
  auto keptOf = [&](ValueRange all) {
    SmallVector<Value> kept;
    for (auto [position, value] : llvm::enumerate(all))
      if (!llvm::is_contained(lasts, position))
        kept.push_back(value);
    return kept;
  };
  auto allBefore = [&](Value step, ValueRange kept) {
    SmallVector<Value> all(kept);
    for (const unsigned position : lasts) {
      auto recompute = [&] {
        IRMapping mapping;
        mapping.map(loop.getInductionVar(), builder.add(step, -1));
        return SmallVector{evaluate(builder, loop.getYieldedValues()[position],
                                    mapping, loop)};
      };
      all.insert(all.begin() + position,
                 builder.ifElse(builder.less(builder.i64(0), step), recompute,
                                loop.getInitArgs()[position])[0]);
    }
    return all;
  };
  scf::ForOp freed =
      makeLoop(builder, loop, countOf(loop), keptOf(loop.getInitArgs()),
               [&](Value step, ValueRange kept) {
                 return keptOf(
                     cloneStep(builder, loop, {}, step, allBefore(step, kept)));
               });
  loop.replaceAllUsesWith(allBefore(countOf(loop), freed.getResults()));
  loop.erase();
}

bool recomputeLast(scf::ForOp loop, DependenceAnalysis &analysis) {
  if (!countOf(loop) || loop.getNumResults() == 0 || isTrivial(loop))
    return false;
  const SmallVector<unsigned> lasts = llvm::filter_to_vector(
      llvm::seq<unsigned>(loop.getNumResults()),
      [&](unsigned position) { return isRecomputable(loop, position); });
  SmallVector<unsigned> others;
  if (!lasts.empty())
    sortCarried(loop, others);
  // It gains nothing if the steps must stay in order for another reason.
  auto isRecurrence = [&](unsigned position) {
    return !llvm::is_contained(lasts, position) && !matchScan(loop, position);
  };
  if (lasts.empty() || llvm::any_of(others, isRecurrence) ||
      analysis.findCarried(loop, loop))
    return false;
  analysis.discard();
  replace(loop, lasts);
  return true;
}

} // namespace tornado
