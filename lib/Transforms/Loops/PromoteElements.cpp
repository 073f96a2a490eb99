#include "Restructure.h"

#include "tornado/Transforms/Utils/Forwarding.h"
#include "tornado/Transforms/Utils/Loops.h"

#include "mlir/IR/PatternMatch.h"

using namespace mlir;

namespace tornado {

using Accesses = SmallVector<Operation *>;

/// The loop's accesses of one element. Empty if it may touch that in some other
/// way, or under a condition.
static Accesses accessesOfElement(scf::ForOp loop, Operation *element,
                                  DependenceAnalysis &analysis) {
  Accesses same, others;
  for (Operation *access : accessesIn(loop)) {
    if (access->hasAttr(atomicAttrName) && mayOverlap(element, access))
      return {};
    if (access->getParentOp() == loop && isSameElement(element, access))
      same.push_back(access);
    else if (mayOverlap(element, access))
      others.push_back(access);
  }
  return analysis.findConflict(same, others, {loop}) ? Accesses() : same;
}

static bool isStoredBefore(scf::ForOp loop, Operation *element) {
  return llvm::any_of(loop->getBlock()->getOps<StoreOp>(), [&](StoreOp store) {
    return store->isBeforeInBlock(loop) && isSameElement(store, element);
  });
}

/// Where the element has been stored in any case, storing it again does no
/// harm.
///
///   if (x > m[i]) m[i] = x   ==>   m[i] = x > m[i] ? x : m[i]
static bool storeAlways(scf::IfOp branch, scf::ForOp loop) {
  Block &body = *branch.thenBlock();
  auto store = dyn_cast_or_null<StoreOp>(body.getTerminator()->getPrevNode());
  if (!store || !branch.getElseRegion().empty() ||
      store->hasAttr(atomicAttrName) || !isStoredBefore(loop, store) ||
      !llvm::all_of(llvm::make_range(body.begin(), store->getIterator()),
                    [](Operation &op) { return isHarmless(&op); }))
    return false;
  loop.getBody()->getOperations().splice(branch->getIterator(),
                                         body.getOperations(), body.begin(),
                                         body.getTerminator()->getIterator());
  Builder builder(store);
  const Value old =
      builder.load(elementOf(store), store.getBuffer(), store.getOffset());
  store.getValueMutable().assign(
      builder.select(branch.getCondition(), store.getValue(), old));
  branch.erase();
  return true;
}

static bool alwaysRuns(scf::ForOp loop, Domain &domain) {
  const SmallVector<LinearForm, 1> limits = exactLimitsOf(loop, domain);
  return !limits.empty() && llvm::all_of(limits, [&](const LinearForm &limit) {
    return domain.proves(limit + -1, loop);
  });
}

static scf::ForOp promote(scf::ForOp loop, const Accesses &accesses) {
  const Value buffer = bufferOf(accesses[0]), offset = offsetOf(accesses[0]);
  Builder builder(loop);
  Value value = builder.load(elementOf(accesses[0]), buffer, offset);
  value.setLoc(accesses[0]->getLoc());
  const auto lastStore =
      llvm::find_if(llvm::reverse(accesses), llvm::IsaPred<StoreOp>);
  const bool stores = lastStore != accesses.rend();
  const Location place = stores ? (*lastStore)->getLoc() : value.getLoc();
  if (stores) {
    IRRewriter rewriter(loop.getContext());
    const DictionaryAttr attributes = loop->getAttrDictionary();
    loop = cast<scf::ForOp>(
        loop.replaceWithAdditionalIterOperands(rewriter, value, false)
            .value_or(LoopLikeOpInterface())
            .getOperation());
    loop->setAttrs(attributes);
    value =
        builder.named(loop.getRegionIterArgs().back(), nameOfBuffer(buffer));
  }
  for (Operation *access : accesses) {
    if (auto store = dyn_cast<StoreOp>(access))
      value = store.getValue();
    else
      access->getResult(0).replaceAllUsesWith(value);
    access->erase();
  }
  if (stores) {
    Operation *yield = loop.getBody()->getTerminator();
    yield->setOperand(yield->getNumOperands() - 1, value);
    builder.setInsertionPointAfter(loop);
    builder.make<StoreOp>(loop.getResults().back(), buffer, offset)
        ->setLoc(place);
  }
  return loop;
}

/// Puts the loop under a test that it has an iteration.
static void guard(scf::ForOp loop, Domain &domain) {
  Builder builder(loop);
  const Value zero = builder.i64(0);
  Value runs = builder.boolean(true);
  const SmallVector<LinearForm, 1> limits = exactLimitsOf(loop, domain);
  for (const LinearForm &limit : limits)
    runs = builder.bitAnd(
        builder.less(zero, domain.materialize(builder, limit)), runs);
  if (limits.empty())
    runs = builder.less(zero, countOf(loop));
  putUnderBranch(loop, runs);
}

bool promoteElements(scf::ForOp loop, DependenceAnalysis &analysis,
                     bool mayAddBranch) {
  if (!countOf(loop) || loop->hasAttr(independentAttrName) ||
      isa<VariantOp>(loop->getParentOp()) || holds<TrapOp>(loop))
    return false;
  for (const scf::IfOp branch : loop.getOps<scf::IfOp>())
    if (storeAlways(branch, loop))
      return true;
  auto variant = loop->getParentOfType<VariantOp>();
  SmallVector<Accesses> elements;
  DenseSet<Operation *> taken;
  std::optional<bool> runs;
  bool needsIteration = false;
  for (Operation &op : *loop.getBody()) {
    if (!isa<LoadOp, StoreOp>(op) || taken.contains(&op) ||
        !isInvariant(bufferOf(&op), loop) || !isInvariant(offsetOf(&op), loop))
      continue;
    Accesses accesses = accessesOfElement(loop, &op, analysis);
    if (accesses.empty())
      continue;
    if (!runs)
      runs = alwaysRuns(loop, analysis.domain);
    const bool isSafe = *runs || isStoredBefore(loop, &op) ||
                        bufferOf(&op).getDefiningOp<AllocaOp>();
    // A load alone is not worth a branch.
    if (!isSafe && !isInvariant(countOf(loop), variant) &&
        (!mayAddBranch || llvm::none_of(accesses, llvm::IsaPred<StoreOp>)))
      continue;
    needsIteration |= !isSafe;
    taken.insert_range(accesses);
    elements.push_back(std::move(accesses));
  }
  if (elements.empty())
    return false;
  analysis.commit();
  Builder host(variant);
  if (needsIteration && isInvariant(countOf(loop), variant))
    assume(variant, host.less(host.i64(0), countOf(loop)),
           "the loop at " + describeLocation(loop.getLoc()) +
               " has iterations");
  else if (needsIteration)
    guard(loop, analysis.domain);
  for (const Accesses &accesses : elements)
    loop = promote(loop, accesses);
  return true;
}

} // namespace tornado
