// Moves a store that both sides of a branch end with to after it. The element
// is then known to be written, so it is not uploaded and can be part of a
// vector.
//
//   if (c) y[i] = a; else y[i] = b;   ==>   y[i] = c ? a : b

#include "tornado/Analysis/Flow.h"
#include "tornado/Analysis/LinearForm.h"
#include "tornado/Dialect/Builder.h"
#include "tornado/Dialect/Elements.h"
#include "tornado/Transforms/Passes.h"

using namespace mlir;

namespace tornado {
#define GEN_PASS_DEF_MERGESTORES
#include "tornado/Transforms/Passes.h.inc"

namespace {

StoreOp lastStoreOf(Block &side) {
  for (Operation &op : llvm::reverse(side))
    if (!isMemoryEffectFree(&op))
      return dyn_cast<StoreOp>(op);
  return nullptr;
}

/// Computes before a branch what its sides compute alike. Null if they do not.
Value hoistCommon(Value first, Value second, scf::IfOp branch,
                  unsigned depth = 12) {
  if (first == second)
    return first;
  Operation *a = first.getDefiningOp(), *b = second.getDefiningOp();
  if (depth == 0 || !a || !b || !isHarmless(a) || a->getNumResults() != 1 ||
      !OperationEquivalence::isEquivalentTo(
          a, b, OperationEquivalence::ignoreValueEquivalence, nullptr,
          OperationEquivalence::IgnoreLocations))
    return nullptr;
  IRMapping mapping;
  for (auto [left, right] : llvm::zip(a->getOperands(), b->getOperands())) {
    const Value common = hoistCommon(left, right, branch, depth - 1);
    if (!common)
      return nullptr;
    mapping.map(left, common);
  }
  return Builder(branch).clone(*a, mapping)->getResult(0);
}

/// Updates that iterations may share must keep the form that shows they
/// commute.
bool mayBeSharedUpdate(StoreOp store, NestOp nest) {
  if (llvm::none_of(backwardSlice(store.getValue(), nest), [&](Value value) {
        auto load = value.getDefiningOp<LoadOp>();
        return load && arrayOf(load.getBuffer()) == arrayOf(store.getBuffer());
      }))
    return false;
  const auto linear = Linearizer(nest).linearize(store.getOffset());
  return !linear || nest.getCounts().size() > 1 || linear->form.stride(0) == 0;
}

/// Returns the branch that takes its place, or null.
scf::IfOp mergeLastStores(scf::IfOp branch, NestOp nest) {
  if (!branch.elseBlock())
    return nullptr;
  StoreOp first = lastStoreOf(*branch.thenBlock()),
          second = lastStoreOf(*branch.elseBlock());
  if (!first || !second || first.getBuffer() != second.getBuffer() ||
      !first.getBuffer().getDefiningOp<RootOp>() ||
      elementOf(first) != elementOf(second) ||
      first->getAttrDictionary() != second->getAttrDictionary() ||
      mayBeSharedUpdate(first, nest) || mayBeSharedUpdate(second, nest))
    return nullptr;
  const Value offset =
      hoistCommon(first.getOffset(), second.getOffset(), branch);
  if (!offset)
    return nullptr;
  branch.thenYield().getResultsMutable().append(first.getValue());
  branch.elseYield().getResultsMutable().append(second.getValue());
  auto wider = Builder(branch).make<scf::IfOp>(
      branch.thenYield().getOperandTypes(), branch.getCondition());
  wider.getThenRegion().takeBody(branch.getThenRegion());
  wider.getElseRegion().takeBody(branch.getElseRegion());
  branch.replaceAllUsesWith(wider.getResults().drop_back());
  branch.erase();
  second.erase();
  first->moveAfter(wider);
  first->setOperands({wider.getResults().back(), first.getBuffer(), offset});
  return wider;
}

struct MergeStores : impl::MergeStoresBase<MergeStores> {
  void runOnOperation() override {
    const NestOp nest = nestOf(getOperation());
    if (!nest)
      return;
    nest->walk([&](scf::IfOp branch) {
      while (branch)
        branch = mergeLastStores(branch, nest);
    });
  }
};

} // namespace
} // namespace tornado
