// The rewrites that change the order of iterations.

#include "Restructure.h"

#include "tornado/Analysis/Accesses.h"
#include "tornado/Transforms/Utils/Cleanup.h"
#include "tornado/Transforms/Utils/Loops.h"

using namespace mlir;

namespace tornado {

bool interchange(scf::ForOp outer, DependenceAnalysis &analysis,
                 bool mayAddTemporaries) {
  if (!countOf(outer) || holds<TrapOp>(outer) || hasOrderedEffects(outer) ||
      loopsIn(*outer.getBody()).empty() || isParallel(outer, analysis))
    return false;
  analysis.discard();
  const auto movable =
      selectLoops(loopsIn(*outer.getBody()), [&](scf::ForOp inner) {
        return !isTrivial(inner) && holds<StoreOp>(inner) &&
               (isInvariant(countOf(inner), outer) ||
                hasBound(inner, analysis.domain)) &&
               !analysis.findCarried(inner, outer);
      });
  for (scf::ForOp inner : movable)
    if (inner.getNumResults() && splitOffResults(inner, analysis))
      return true;
  const auto parallel = llvm::filter_to_vector(
      movable, [](scf::ForOp inner) { return inner.getNumResults() == 0; });
  if (parallel.empty())
    return false;
  if (outer.getNumResults())
    return splitOffResults(outer, analysis);
  scf::ForOp inner = parallel.back();
  if (findSoleInner(outer, analysis) != inner)
    return distribute(outer, parallel, analysis,
                      mayAddTemporaries ||
                          isa<VariantOp>(outer->getParentOp()));

  analysis.commit();
  if (!isInvariant(countOf(inner), outer))
    widenToBox(inner, outer->getParentOfType<VariantOp>());
  Builder builder(outer);
  auto moved = builder.make<scf::ForOp>(inner.getLowerBound(), countOf(inner),
                                        inner.getStep());
  moved->setLoc(inner.getLoc());
  moved->setAttrs(inner->getAttrDictionary());
  outer->moveBefore(moved.getBody()->getTerminator());
  builder.setInsertionPoint(inner);
  inlineBody(builder, inner, moved.getInductionVar());
  return true;
}

static bool holdsReduction(scf::ForOp loop) {
  return loop.getBody()
      ->walk([](scf::ForOp inner) {
        return inner.getNumResults() && !isTrivial(inner)
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

/// It pays where one loop stores what the other uses. Two reductions stay
/// apart, since a tile takes only one.
bool fuse(scf::ForOp second, DependenceAnalysis &analysis) {
  SmallVector<Operation *> between;
  Operation *op = second->getPrevNode();
  for (; op && !hasEffect(op) && !op->getNumRegions(); op = op->getPrevNode())
    between.append(accessesIn(op));
  auto first = dyn_cast_or_null<scf::ForOp>(op);
  if (!first || isa<VariantOp>(second->getParentOp()) || !countOf(first) ||
      countOf(first) != countOf(second) || holds<TrapOp>(first) ||
      holds<TrapOp>(second) || hasOrderedEffects(first) ||
      (holdsReduction(first) && holdsReduction(second)))
    return false;
  const SmallVector<Operation *> earlier = accessesIn(first),
                                 later = accessesIn(second);
  const bool shares = llvm::any_of(earlier, [&](Operation *store) {
    return isa<StoreOp>(store) && llvm::any_of(later, [&](Operation *other) {
             return arrayOf(bufferOf(other)) == arrayOf(bufferOf(store));
           });
  });
  if (!shares || !isParallel(first, analysis) ||
      !isParallel(second, analysis) ||
      analysis.findConflict(earlier, between, {first}) ||
      analysis.findConflict(earlier, later, {first, first, second}))
    return false;
  analysis.commit();
  first->moveBefore(second);
  first->removeAttr(independentAttrName);
  Builder builder(first.getBody()->getTerminator());
  inlineBody(builder, second, first.getInductionVar());
  return true;
}

/// The iteration in which a store reaches the element that a load always reads.
static std::optional<LinearForm> findPivot(scf::ForOp loop, Domain &domain,
                                           DependenceAnalysis &analysis) {
  const unsigned own = domain.numberOf(loop.getInductionVar());
  const SmallVector<Operation *> accesses = accessesIn(loop);
  std::optional<LinearForm> pivot;
  for (Operation *store : accesses)
    for (Operation *other : accesses) {
      if (!isa<StoreOp>(store) ||
          !analysis.mayConflict(store, other, {loop, loop}))
        continue;
      const auto moving = domain.formOf(offsetOf(store)),
                 fixed = domain.formOf(offsetOf(other));
      if (!moving || !fixed || bufferOf(store) != bufferOf(other) ||
          elementOf(store) != elementOf(other) ||
          moving->stride(own) != byteWidth(elementOf(store)))
        return std::nullopt;
      const auto found =
          (*fixed - *moving).dividedBy(byteWidth(elementOf(store)));
      if (!found || found->stride(own) != -1 ||
          found->strides.rbegin()->first != own || !found->isAffine() ||
          (pivot && pivot != found))
        return std::nullopt;
      pivot = found;
    }
  if (!pivot)
    return std::nullopt;
  return *pivot + domain.counter(loop.getInductionVar());
}

bool splitAtElement(scf::ForOp loop, DependenceAnalysis &analysis) {
  if (!countOf(loop) || loop.getNumResults() || isTrivial(loop) ||
      isa<VariantOp>(loop->getParentOp()) || hasOrderedEffects(loop))
    return false;
  Domain domain(loop->getParentOfType<VariantOp>());
  const std::optional<LinearForm> form = findPivot(loop, domain, analysis);
  if (!form)
    return false;
  analysis.commit();
  Builder builder(loop);
  const Value pivot = domain.materialize(builder, *form);
  auto runIf = [&](Value condition, Value counter) {
    builder.ifThen(condition, [&] {
      IRMapping mapping;
      mapping.map(loop.getInductionVar(), counter);
      for (Operation &op : loop.getBody()->without_terminator())
        builder.clone(op, mapping);
    });
  };
  auto runSide = [&](Builder::Predicate side) {
    builder.forRange(loop.getLowerBound(), countOf(loop), loop.getStep(),
                     [&](Value counter) {
                       runIf(builder.compare(side, counter, pivot), counter);
                     });
  };
  runSide(Builder::Predicate::slt);
  const Value isInside = builder.less(pivot, countOf(loop));
  runIf(builder.bitAnd(builder.less(builder.i64(-1), pivot), isInside), pivot);
  runSide(Builder::Predicate::sgt);
  loop.erase();
  return true;
}

} // namespace tornado
