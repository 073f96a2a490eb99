#include "Restructure.h"

#include "tornado/Analysis/Cooperation.h"
#include "tornado/Transforms/Utils/Accumulators.h"
#include "tornado/Transforms/Utils/Evaluate.h"
#include "tornado/Transforms/Utils/Loops.h"

using namespace mlir;

namespace tornado {

/// Unlike a slice, it does not go on from a counter to its loop's count.
static ValueSet operandsBehind(Operation *load, Operation *scope) {
  ValueSet found(llvm::from_range, load->getOperands());
  for (std::size_t next = 0; next < found.size(); ++next)
    if (Operation *op = found[next].getDefiningOp();
        op && scope->isAncestor(op))
      op->walk(
          [&](Operation *part) { found.insert_range(part->getOperands()); });
  return found;
}

/// Whether each of two loops leaves out a load that the other changes.
static bool isProductOver(scf::ForOp first, scf::ForOp second,
                          ArrayRef<Operation *> loads, Operation *scope) {
  auto leavesOut = [&](scf::ForOp still, scf::ForOp moving) {
    return llvm::any_of(loads, [&](Operation *load) {
      const ValueSet behind = operandsBehind(load, scope);
      return behind.contains(moving.getInductionVar()) &&
             !behind.contains(still.getInductionVar());
    });
  };
  return leavesOut(first, second) && leavesOut(second, first);
}

/// Whether `sum` reads a row of its own for each iteration of all the others.
static bool readsRows(scf::ForOp sum, scf::ForOp loop,
                      ArrayRef<scf::ForOp> around, Domain &domain) {
  constexpr std::int64_t nearBytes = 64;
  return llvm::any_of(accessesIn(sum), [&](Operation *load) {
    const std::optional<LinearForm> form = domain.formOf(offsetOf(load));
    auto isFar = [&](scf::ForOp along) {
      const auto stride =
          form->stride(domain.numberOf(along.getInductionVar())).constant();
      return !stride || std::abs(*stride) > nearBytes;
    };
    auto inner = load->getParentOfType<scf::ForOp>();
    return form && countOf(inner) && !isFar(inner) &&
           form->strides.contains(domain.numberOf(inner.getInductionVar())) &&
           isFar(loop) && llvm::all_of(around, isFar);
  });
}

/// The reductions of `sum`, if it only goes on with those of `loop` and may
/// start afresh instead.
static SmallVector<Reduction> findContinued(scf::ForOp sum, scf::ForOp loop) {
  if (!llvm::equal(sum.getInitArgs(), loop.getRegionIterArgs()) ||
      !llvm::equal(sum.getResults(), loop.getYieldedValues()) ||
      !llvm::all_of(loop.getRegionIterArgs(),
                    [](Value value) { return value.hasOneUse(); }))
    return {};
  SmallVector<unsigned> others;
  SmallVector<Reduction> reductions = sortCarried(sum, others);
  if (!others.empty() || !llvm::all_of(reductions, [&](const Reduction &one) {
        return canReorder(one, sum);
      }))
    reductions.clear();
  return reductions;
}

static void restart(scf::ForOp sum, scf::ForOp loop,
                    ArrayRef<Reduction> reductions) {
  Builder before(loop), last(loop.getBody()->getTerminator());
  sum.getInitArgsMutable().assign(
      startOfPart(before, reductions, loop.getInitArgs()));
  loop.getBody()->getTerminator()->setOperands(
      appendPart(last, reductions, loop.getRegionIterArgs(), sum.getResults()));
}

static bool isSeparable(scf::ForOp sum, scf::ForOp loop,
                        ArrayRef<scf::ForOp> around,
                        DependenceAnalysis &analysis) {
  Operation *variant = analysis.domain.scope;
  if (sum.getNumResults() == 0 || hasEffect(sum) || isTrivial(sum) ||
      !countOf(sum) || !isInvariant(countOf(sum), variant) ||
      llvm::any_of(sum.getResultTypes(),
                   [](Type type) { return type.isInteger(1); }))
    return false;
  const bool isOfRows = readsRows(sum, loop, around, analysis.domain),
             mayRestart = isOfRows && !findContinued(sum, loop).empty();
  SmallVector<Operation *> loads;
  for (const Value value : backwardSlice(sum.getResults(), loop)) {
    Operation *op = value.getDefiningOp();
    if ((!mayRestart && llvm::is_contained(loop.getRegionIterArgs(), value)) ||
        (op && op != sum && (hasEffect(op) || holds<AllocaOp>(op))))
      return false;
    if (isa_and_nonnull<LoadOp>(op))
      loads.push_back(op);
  }
  return (isOfRows || llvm::any_of(around,
                                   [&](scf::ForOp outer) {
                                     return isProductOver(
                                         outer, loop, accessesIn(sum), variant);
                                   })) &&
         !analysis.findConflict(loads, accessesIn(loop), {loop});
}

bool separateInnerSum(scf::ForOp loop, DependenceAnalysis &analysis) {
  if (loop.getOps<scf::ForOp>().empty() || !hasBound(loop, analysis.domain) ||
      isTrivial(loop) || isParallel(loop, analysis))
    return false;
  analysis.discard();
  SmallVector<unsigned> others;
  sortCarried(loop, others);
  const bool canBeShared = others.empty() && !analysis.findCarried(loop, loop);
  analysis.discard();
  SmallVector<scf::ForOp> around;
  for (Operation *op = loop->getParentOp(); !isa<VariantOp>(op);
       op = op->getParentOp()) {
    auto outer = dyn_cast<scf::ForOp>(op);
    if (outer ? holds<TrapOp>(outer) || !hasBound(outer, analysis.domain) ||
                    !isParallel(outer, analysis)
              : !isa<scf::IfOp>(op))
      return false;
    if (outer)
      around.push_back(outer);
  }
  const auto sums = loop.getOps<scf::ForOp>();
  const auto found = llvm::find_if(sums, [&](scf::ForOp sum) {
    return isSeparable(sum, loop, around, analysis);
  });
  if (found == sums.end())
    return false;
  analysis.commit();

  // Adjacent threads will read the results: a team's, or those of the loop
  // around.
  scf::ForOp sum = *found;
  if (const auto continued = findContinued(sum, loop); !continued.empty())
    restart(sum, loop, continued);
  Builder host = Builder::hostOf(loop), builder(loop);
  SmallVector<Expansion, 1> arrays;
  for (const Type type : sum.getResultTypes())
    arrays.emplace_back(loop, host.i64(byteWidth(type)), "sums",
                        analysis.domain,
                        /*isTurned=*/!canBeShared);
  scf::ForOp first = builder.forRange(
      loop.getLowerBound(), countOf(loop), loop.getStep(), [&](Value counter) {
        IRMapping mapping;
        mapping.map(loop.getInductionVar(), counter);
        for (auto [result, array] : llvm::zip(sum.getResults(), arrays)) {
          const Value value = evaluate(builder, result, mapping, loop);
          builder.store(value, array.buffer, array.offset(builder, mapping));
        }
      });
  if (const Attribute origin = loop->getAttr(originAttrName))
    first->setAttr(originAttrName, origin);
  builder.setInsertionPoint(sum);
  for (auto [result, array] : llvm::zip(sum.getResults(), arrays))
    result.replaceAllUsesWith(
        builder.load(result.getType(), array.buffer, array.offset(builder)));
  sum.erase();
  return true;
}

} // namespace tornado
