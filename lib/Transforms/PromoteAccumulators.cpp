// Keeps an element in a register while an inner loop runs. Another root might
// alias it, so this is done in a second nest, for launches where none does.
//
//   c[i] = 0; for k: c[i] += f(k)   ==>   s = 0; for k: s += f(k); c[i] = s

#include "Forwarding.h"
#include "tornado/Analysis/Accesses.h"
#include "tornado/Transforms/Passes.h"

#include "mlir/IR/PatternMatch.h"

using namespace mlir;

namespace tornado {
#define GEN_PASS_DEF_PROMOTEACCUMULATORS
#include "tornado/Transforms/Passes.h.inc"

namespace {

/// The loop's accesses of the element that `load` reads. Empty if the loop may
/// touch it in some other way, or under a condition.
SmallVector<Operation *> accessesOfElement(scf::ForOp loop, LoadOp load) {
  SmallVector<Operation *> same, others;
  loop.walk([&](Operation *op) {
    if (isa<LoadOp, StoreOp>(op) && bufferOf(op) == load.getBuffer() &&
        !isOtherField(load, op))
      (op->getParentOp() == loop && isSameElement(load, op) ? same : others)
          .push_back(op);
  });
  const bool stores = llvm::any_of(llvm::concat<Operation *>(same, others),
                                   llvm::IsaPred<StoreOp>);
  return stores && !others.empty() ? SmallVector<Operation *>() : same;
}

/// A loop whose count varies may have no iteration, and so no element.
scf::ForOp promote(scf::ForOp loop, ArrayRef<Operation *> accesses,
                   NestOp nest) {
  auto load = cast<LoadOp>(*llvm::find_if(accesses, llvm::IsaPred<LoadOp>));
  const Value buffer = load.getBuffer(), offset = load.getOffset();
  Builder builder(loop);
  const bool alwaysRuns = isInvariant(loop.getUpperBound(), nest);
  const Value runs = builder.less(builder.i64(0), loop.getUpperBound());
  Value value;
  if (alwaysRuns) {
    value = builder.clone(*load)->getResult(0);
  } else {
    auto branch = builder.make<scf::IfOp>(load.getType(), runs, true);
    builder.setInsertionPointToStart(branch.thenBlock());
    builder.make<scf::YieldOp>(builder.clone(*load)->getResult(0));
    builder.setInsertionPointToStart(branch.elseBlock());
    builder.make<scf::YieldOp>(
        builder.constant(builder.getZeroAttr(load.getType())));
    value = branch.getResult(0);
  }
  const bool stores = llvm::any_of(accesses, llvm::IsaPred<StoreOp>);
  if (stores) {
    IRRewriter rewriter(loop.getContext());
    const SmallVector<NamedAttribute> attributes(loop->getAttrs());
    loop = cast<scf::ForOp>(
        loop.replaceWithAdditionalIterOperands(rewriter, value, false)
            .value_or(LoopLikeOpInterface())
            .getOperation());
    loop->setAttrs(attributes);
    value = loop.getRegionIterArgs().back();
  }
  for (Operation *access : accesses) {
    if (auto store = dyn_cast<StoreOp>(access))
      value = store.getValue();
    else
      access->getResult(0).replaceAllUsesWith(value);
    access->erase();
  }
  if (!stores)
    return loop;
  Operation *yield = loop.getBody()->getTerminator();
  yield->setOperand(yield->getNumOperands() - 1, value);
  builder.setInsertionPointAfter(loop);
  auto store = [&] { builder.store(loop.getResults().back(), buffer, offset); };
  alwaysRuns ? store() : builder.ifThen(runs, store);
  return loop;
}

bool promoteIn(scf::ForOp loop, NestOp nest) {
  for (bool changed = false;; changed = true) {
    SmallVector<Operation *> accesses;
    for (LoadOp load : loop.getOps<LoadOp>())
      if (accesses.empty() && load.getBuffer().getDefiningOp<RootOp>() &&
          loop.isDefinedOutsideOfLoop(load.getOffset()))
        accesses = accessesOfElement(loop, load);
    if (accesses.empty())
      return changed;
    loop = promote(loop, accesses, nest);
  }
}

struct PromoteAccumulators
    : impl::PromoteAccumulatorsBase<PromoteAccumulators> {
  void runOnOperation() override {
    NestOp general = nestOf(getOperation());
    if (!general || !holds<scf::ForOp>(general) ||
        !isTunable(AccessAnalysis(general)))
      return;
    Builder builder(general);
    builder.setInsertionPointAfter(general);
    auto nest = cast<NestOp>(builder.clone(*general));
    bool changed = false;
    nest.walk([&](scf::ForOp loop) { changed |= promoteIn(loop, nest); });
    if (!changed)
      return nest.erase();
    forwardStores(nest);
    nest->setAttr(disjointAttrName, builder.getUnitAttr());
  }
};

} // namespace
} // namespace tornado
