#include "tornado/Transforms/Utils/Cleanup.h"

#include "tornado/Analysis/Flow.h"

#include "mlir/IR/Dominance.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Transforms/CSE.h"

using namespace mlir;

namespace tornado {

static void takeBranch(scf::IfOp branch, bool side) {
  if (Region &region = branch->getRegion(side ? 0 : 1); !region.empty()) {
    Operation *yield = region.front().getTerminator();
    branch.replaceAllUsesWith(yield->getOperands());
    yield->erase();
    branch->getBlock()->getOperations().splice(branch->getIterator(),
                                               region.front().getOperations());
  }
  branch.erase();
}

static void fold(Operation *op) {
  if (auto branch = dyn_cast<scf::IfOp>(op)) {
    if (const auto known = constantOf(branch.getCondition()))
      takeBranch(branch, *known);
    return;
  }
  if (!isa<arith::ArithDialect>(op->getDialect()) ||
      llvm::none_of(op->getOperands(), [](Value operand) {
        return constantOf(operand).has_value();
      }))
    return;
  SmallVector<Value> results;
  if (succeeded(OpBuilder(op).tryFold(op, results)) && !results.empty()) {
    op->replaceAllUsesWith(results);
    op->erase();
  }
}

static bool isOnlyWritten(Value buffer) {
  return buffer.getDefiningOp<AllocaOp>() &&
         llvm::all_of(buffer.getUsers(), llvm::IsaPred<StoreOp>);
}

void simplify(Operation *scope) {
  scope->walk([&](Operation *op) {
    if (op != scope)
      fold(op);
  });
  for (bool changed = true; std::exchange(changed, false);)
    scope->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
      auto store = dyn_cast<StoreOp>(op);
      if (op == scope ||
          !(store ? isOnlyWritten(store.getBuffer()) : isOpTriviallyDead(op)))
        return;
      changed |= store || op->getNumRegions() || isa<LoadOp>(op);
      op->erase();
    });
}

static void hoist(Operation *op, Operation *top) {
  auto isOutside = [&](Operation *loop) {
    return llvm::all_of(op->getOperands(), [&](Value operand) {
      return !loop->isAncestor(operand.getParentRegion()->getParentOp());
    });
  };
  // The launch finds a row only where the source does.
  if (isOutside(top) && !isa<RowOp>(op))
    return op->moveBefore(top);
  Operation *outermost = nullptr;
  for (auto loop = op->getParentOfType<scf::ForOp>();
       loop && loop->getParentOp() != top && isOutside(loop);
       loop = loop->getParentOfType<scf::ForOp>())
    outermost = loop;
  if (outermost)
    op->moveBefore(outermost);
}

void tidy(Operation *scope) {
  simplify(scope);
  Operation *top = &*Builder::hostOf(scope).getInsertionPoint();
  scope->walk([&](Operation *op) {
    if (!op->hasTrait<OpTrait::IsTerminator>() && isHarmless(op))
      hoist(op, top);
  });
  IRRewriter rewriter(scope->getContext());
  DominanceInfo dominance;
  eliminateCommonSubExpressions(rewriter, dominance, top->getParentOp());
}

} // namespace tornado
