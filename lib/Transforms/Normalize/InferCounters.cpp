// Finds the counters from which iterations take places, and the plain loads
// that belong with an atomic.
//
//   p = next[b]; next[b] = p + 1   ==>   p = ranked atomic add 1, next[b]

#include "tornado/Analysis/Accesses.h"
#include "tornado/Analysis/Scans.h"
#include "tornado/Dialect/Builder.h"
#include "tornado/Dialect/Elements.h"
#include "tornado/Transforms/Passes.h"

using namespace mlir;

namespace tornado {
#define GEN_PASS_DEF_INFERCOUNTERS
#include "tornado/Transforms/Passes.h.inc"

namespace {

bool isWord(Type type) { return type.isInteger(32) || type.isInteger(64); }

/// Whether the iteration's one use of a counter can be found before any runs.
bool canRank(Operation *access, NestOp nest) {
  if (nest.getCounts().size() != 1 || access->getParentOfType<scf::ForOp>() ||
      access->getParentOfType<scf::WhileOp>() ||
      !bufferOf(access).getDefiningOp<RootOp>() ||
      holds<ScanOp, RunningOp>(nest) ||
      Linearizer(nest).linearize(offsetOf(access)))
    return false;
  SmallVector<Value> steering{offsetOf(access)};
  for (const Literal guard : guardsOf(access, nest))
    steering.push_back(guard.condition);
  return canComputeAhead(backwardSlice(steering, nest), nest);
}

AtomicOp replaceLoad(LoadOp load, Operator kind, Value operand) {
  auto atomic = Builder(load).make<AtomicOp>(kind, operand, load.getBuffer(),
                                             load.getOffset());
  mark(atomic, sharedAttrName);
  load.replaceAllUsesWith(atomic.getResult());
  load.erase();
  return atomic;
}

void makeCounter(StoreOp store, NestOp nest) {
  auto sum = store.getValue().getDefiningOp<arith::AddIOp>();
  auto load = sum ? sum.getLhs().getDefiningOp<LoadOp>() : nullptr;
  if (!load || !isWord(sum.getType()) ||
      (load->hasOneUse() && sum->hasOneUse()) ||
      load.getBuffer() != store.getBuffer() ||
      load.getOffset() != store.getOffset() ||
      load->getBlock() != store->getBlock() || !load.getBuffer().hasNUses(2) ||
      nest->isAncestor(sum.getRhs().getParentRegion()->getParentOp()) ||
      !canRank(load, nest))
    return;
  store.erase();
  replaceLoad(load, Operator::Add, sum.getRhs());
}

/// As in `if (a[k] == 0 && compare_and_swap(&a[k], 0, 1))`.
bool precedesAtomic(LoadOp load) {
  return isWord(load.getType()) &&
         llvm::any_of(load.getBuffer().getUsers(), [&](Operation *user) {
           return isSharedAtomic(user) && offsetOf(user) == load.getOffset() &&
                  elementOf(user) == load.getType();
         });
}

struct InferCounters : impl::InferCountersBase<InferCounters> {
  void runOnOperation() override {
    const NestOp nest = nestOf(getOperation());
    if (!nest)
      return;
    SmallVector<StoreOp> stores;
    nest->walk([&](StoreOp store) { stores.push_back(store); });
    for (const StoreOp store : stores)
      makeCounter(store, nest);
    nest->walk([&](LoadOp load) {
      if (precedesAtomic(load))
        replaceLoad(load, Operator::Or, Builder(load).zero(load.getType()));
    });
    nest->walk([&](AtomicOp atomic) {
      if (atomic.getKind() == Operator::Add && !atomic->use_empty() &&
          atomic.getBuffer().hasOneUse() &&
          isInvariant(atomic.getValue(), nest) && canRank(atomic, nest))
        mark(atomic, rankedAttrName);
    });
  }
};

} // namespace
} // namespace tornado
