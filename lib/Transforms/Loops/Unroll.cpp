// Loops over a few channels, coordinates or neighbours would hide the fields of
// a record, and the loads that the rows of a stencil share.

#include "Restructure.h"

#include "tornado/Analysis/Accesses.h"
#include "tornado/Transforms/Utils/Cleanup.h"
#include "tornado/Transforms/Utils/Forwarding.h"
#include "tornado/Transforms/Utils/Loops.h"

using namespace mlir;

namespace tornado {

static constexpr std::int64_t maxSteps = 5, maxNestedSteps = 27;
static constexpr unsigned maxOperations = 128;

/// Of it and the loops around it. Empty unless they are few.
static std::optional<std::int64_t> countSteps(scf::ForOp loop) {
  std::int64_t total = 1;
  for (; loop; loop = loop->getParentOfType<scf::ForOp>()) {
    const auto steps = countOf(loop) ? constantOf(countOf(loop)) : std::nullopt;
    if (!steps || *steps > maxSteps || (total *= *steps) > maxNestedSteps)
      return std::nullopt;
  }
  return total;
}

/// Where every load serves a whole row or column of iterations, a tile gains
/// more.
static bool isProduct(scf::ForOp loop, NestOp nest) {
  return llvm::none_of(accessesIn(loop), [&](Operation *access) {
    const ValueSet slice =
        backwardSlice({bufferOf(access), offsetOf(access)}, nest);
    return llvm::all_of(nest.getBody()->getArguments(),
                        [&](Value counter) { return slice.contains(counter); });
  });
}

/// Unrolling may have shown that the loads under a branch are done anyway.
static void replaceBySelects(scf::IfOp branch) {
  if (branch.getNumResults() == 0 ||
      !llvm::all_of(branch->getRegions(), [](Region &region) {
        return llvm::all_of(region.front().without_terminator(),
                            [](Operation &op) {
                              return isHarmless(&op) && !isa<LibmOp, RowOp>(op);
                            });
      }))
    return;
  Builder builder(branch);
  for (Region &region : branch->getRegions())
    while (!llvm::hasSingleElement(region.front()))
      region.front().front().moveBefore(branch);
  for (auto [result, first, second] :
       llvm::zip(branch.getResults(), branch.thenYield().getOperands(),
                 branch.elseYield().getOperands()))
    result.replaceAllUsesWith(
        builder.select(branch.getCondition(), first, second));
  branch.erase();
}

bool unrollShortLoops(NestOp nest) {
  SmallVector<scf::ForOp> loops;
  nest.walk([&](scf::ForOp loop) { loops.push_back(loop); });
  if (loops.empty() || countOperations(nest) > maxOperations ||
      holds<TrapOp, AllocaOp, scf::WhileOp>(nest) || hasOrderedEffects(nest) ||
      llvm::any_of(
          accessesIn(nest),
          [](Operation *access) { return access->hasAttr(updateAttrName); }) ||
      llvm::any_of(loops, [&](scf::ForOp loop) {
        const std::optional<std::int64_t> steps = countSteps(loop);
        return !steps || (*steps > maxSteps && isProduct(loop, nest));
      }))
    return false;
  for (scf::ForOp loop : loops) {
    Builder builder(loop);
    SmallVector<Value> running(loop.getInitArgs());
    for (const std::int64_t step : llvm::seq(
             std::max<std::int64_t>(constantOf(countOf(loop)).value_or(0), 0)))
      running = cloneStep(builder, loop, {}, builder.i64(step), running);
    loop.replaceAllUsesWith(running);
    loop.erase();
  }
  simplify(nest);
  Domain domain(nest);
  rebuildOffsets(domain);
  tidy(nest);
  if (auto variant = nest->getParentOfType<VariantOp>();
      variant->hasAttr(disjointAttrName) && reuseLoads(variant))
    nest.walk(replaceBySelects);
  return true;
}

} // namespace tornado
