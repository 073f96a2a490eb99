// Frees a loop from a running total that its iterations use. An iteration first
// works out what it adds, a scan gives it the total before it, and then it runs
// the user's own code. What stays carried is a plain reduction.
//
//   for i: { s += a[i]; out[i] = s }
//     ==>   for i: { p = scan a[i]; out[i] = s0 + p + a[i]; s += a[i] }

#include "tornado/Analysis/Accesses.h"
#include "tornado/Analysis/Scans.h"
#include "tornado/Transforms/Passes.h"
#include "tornado/Transforms/Utils/Accumulators.h"
#include "tornado/Transforms/Utils/Evaluate.h"
#include "tornado/Transforms/Utils/Forwarding.h"

using namespace mlir;

namespace tornado {
#define GEN_PASS_DEF_INFERSCANS
#include "tornado/Transforms/Passes.h.inc"

namespace {

/// All carried values that are no reductions, or none.
SmallVector<Scan, 1> matchScans(scf::ForOp loop) {
  SmallVector<unsigned> others;
  const SmallVector<Reduction> reductions = sortCarried(loop, others);
  SmallVector<Scan, 1> scans;
  for (const unsigned position : others)
    if (std::optional<Scan> scan = matchScan(loop, position))
      scans.push_back(std::move(*scan));
  const bool isOrdered =
      llvm::any_of(reductions, [](const Reduction &reduction) {
        return reduction.kind == Reduction::Kind::Best ||
               reduction.kind == Reduction::Kind::Last;
      });
  if (scans.size() != others.size() || isOrdered ||
      holds<TrapOp, PrintOp>(loop))
    scans.clear();
  return scans;
}

/// Whether an array is written where a total says, and read too.
bool readsWhatItAppends(scf::ForOp loop, const Scan &scan) {
  const ForwardSlice slice(loop.getRegionIterArg(scan.position), loop);
  bool found = false;
  loop.walk([&](StoreOp store) {
    if (slice.values.contains(store.getOffset()) &&
        store.getBuffer().getDefiningOp<RootOp>())
      loop.walk([&](LoadOp load) {
        found |= load.getBuffer() == store.getBuffer() &&
                 load.getOffset() != store.getOffset();
      });
  });
  return found;
}

/// How many bytes an offset moves for each unit of the total, if that is all
/// that it depends on.
std::optional<std::int64_t> scaleOf(Value offset, const Scan &scan,
                                    scf::ForOp loop) {
  if (scan.chain.contains(offset))
    return byteWidth(offset.getType()) >= 4 ? std::optional(1) : std::nullopt;
  Operation *op = offset.getDefiningOp();
  if (isa_and_nonnull<arith::ExtSIOp, arith::ExtUIOp>(op) ||
      (isa_and_nonnull<arith::AddIOp>(op) &&
       isInvariant(op->getOperand(1), loop)))
    return scaleOf(op->getOperand(0), scan, loop);
  if (!isa_and_nonnull<arith::MulIOp>(op) || !constantOf(op->getOperand(1)))
    return std::nullopt;
  const auto scale = scaleOf(op->getOperand(0), scan, loop);
  return scale
             ? std::optional(*scale * constantOf(op->getOperand(1)).value_or(0))
             : std::nullopt;
}

/// Marks the stores of `out[count++] = x`. For any other the host must check
/// that the places differ.
void markAppends(scf::ForOp loop, const Scan &scan) {
  const auto steps = llvm::filter_to_vector<2>(scan.chain, [](Value value) {
    return value.getDefiningOp() && !asChoice(value);
  });
  auto step =
      steps.size() == 1 ? steps[0].getDefiningOp<arith::AddIOp>() : nullptr;
  if (!step || constantOf(step.getRhs()) != 1 ||
      step->getParentOfType<scf::ForOp>() != loop ||
      step->getParentOfType<scf::WhileOp>())
    return;
  // Only the branch around the step may decide whether it counts.
  for (const Value value : scan.chain)
    if (asChoice(value) && !value.getDefiningOp()->isAncestor(step))
      return;
  loop.walk([&](StoreOp store) {
    const auto scale = scaleOf(store.getOffset(), scan, loop);
    bool isOwn = scale.has_value();
    loop.walk([&](StoreOp other) {
      if (other.getBuffer() != store.getBuffer())
        return;
      const auto [first, p] = splitConstant(store.getOffset());
      const auto [second, q] = splitConstant(other.getOffset());
      isOwn &=
          other->getBlock() == step->getBlock() && first == second &&
          q - p + byteWidth(elementOf(other)) <= std::abs(scale.value_or(0));
    });
    if (isOwn)
      store->setAttr(appendsAttrName, UnitAttr::get(loop.getContext()));
  });
}

/// The next iteration overwrites what one that counts nothing has stored.
///
///   out[n] = x; n += c   ==>   if (c || is last) out[n] = x; n += c
void skipOverwritten(scf::ForOp loop, const Scan &scan, Value share) {
  const Value carried = loop.getRegionIterArg(scan.position);
  auto isAtTotal = [&](Operation *user) {
    auto store = dyn_cast<StoreOp>(user);
    return store && store->getParentOp() == loop &&
           scaleOf(store.getOffset(), scan, loop) &&
           llvm::none_of(
               backwardSlice(store.getOffset(), loop), [&](Value value) {
                 return value != carried && scan.chain.contains(value);
               });
  };
  const auto stores =
      llvm::filter_to_vector(loop.getOps<StoreOp>(), [&](StoreOp store) {
        return scan.kind == Operator::Add && !store->hasAttr(appendsAttrName) &&
               llvm::all_of(store.getBuffer().getUsers(), isAtTotal);
      });
  auto flag = share.getDefiningOp<arith::ExtUIOp>();
  if (auto sum = share.getDefiningOp<arith::AddIOp>())
    for (const unsigned side : {0, 1})
      if (constantOf(sum.getOperand(side)) == 0)
        flag = sum.getOperand(1 - side).getDefiningOp<arith::ExtUIOp>();
  for (StoreOp store : stores) {
    if (flag && flag.getIn().getType().isInteger(1) &&
        store.getBuffer().hasOneUse() &&
        std::abs(scaleOf(store.getOffset(), scan, loop).value_or(0)) >=
            byteWidth(elementOf(store)))
      mark(store, appendsAttrName);
    Builder builder(store);
    const Value counts = builder.compare(arith::CmpIPredicate::ne, share,
                                         builder.zero(share.getType())),
                isLast = builder.equal(builder.add(loop.getInductionVar(), 1),
                                       loop.getUpperBound());
    store->moveBefore(
        builder.make<scf::IfOp>(builder.bitOr(counts, isLast), false)
            .thenYield());
  }
}

void rewrite(scf::ForOp loop, ArrayRef<Scan> scans) {
  Builder host(loop), top(loop);
  top.setInsertionPointToStart(loop.getBody());
  SmallVector<Value> shares;
  for (const Scan &scan : scans) {
    markAppends(loop, scan);
    const Value carried = loop.getRegionIterArg(scan.position);
    IRMapping mapping;
    mapping.map(carried,
                host.constant(identityOf(scan.kind, carried.getType())));
    shares.push_back(evaluateWithoutEffects(
        top, loop.getYieldedValues()[scan.position], mapping, loop));
  }
  SmallVector<Value> befores;
  for (auto [scan, share] : llvm::zip(scans, shares))
    befores.push_back(top.make<ScanOp>(
        buildOperatorAccumulator(
            host, nameOf(loop.getRegionIterArg(scan.position).getLoc()),
            scan.kind, identityOf(scan.kind, share.getType())),
        share));
  Builder bottom(loop.getBody()->getTerminator());
  for (auto [scan, share, before] : llvm::zip(scans, shares, befores)) {
    if (scan.needsDisjoint)
      before.getDefiningOp()->setAttr(disjointAttrName, top.getUnitAttr());
    Value carried = loop.getRegionIterArg(scan.position);
    const Value total =
        top.apply(scan.kind, loop.getInitArgs()[scan.position], before);
    skipOverwritten(loop, scan, share);
    carried.replaceAllUsesWith(total);
    loop.getBody()->getTerminator()->setOperand(
        scan.position, bottom.apply(scan.kind, carried, share));
  }
}

struct InferScans : impl::InferScansBase<InferScans> {
  void runOnOperation() override {
    getOperation().walk([&](scf::ForOp loop) {
      if (!loop->hasAttr(parallelAttrName))
        return;
      const SmallVector<Scan, 1> scans = matchScans(loop);
      if (scans.empty() || llvm::any_of(scans, [&](const Scan &scan) {
            return readsWhatItAppends(loop, scan);
          }))
        return;
      // An inner loop with a running total runs in order.
      if (loop->getParentOp() == getOperation())
        rewrite(loop, scans);
      else
        loop->removeAttr(parallelAttrName);
    });
  }
};

} // namespace
} // namespace tornado
