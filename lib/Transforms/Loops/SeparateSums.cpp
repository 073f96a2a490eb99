// Each part of a sum of complex products is itself a sum of real products.
//
//   nest p: { for k: (re, im) += a(p, k) * b(p, k); use(re, im) }
//     ==>   nest p: res[p] = the sum of a.re * b.re - a.im * b.im
//           nest p: ims[p] = the sum of a.re * b.im + a.im * b.re
//           nest p: { if (either is NaN) the loop; use(res[p], ims[p]) }

#include "Restructure.h"

#include "tornado/Analysis/Products.h"
#include "tornado/Transforms/Utils/Cleanup.h"
#include "tornado/Transforms/Utils/Evaluate.h"
#include "tornado/Transforms/Utils/Loops.h"

using namespace mlir;

namespace tornado {

/// A complex product tests for a NaN, and may then find an infinity in its
/// place. This drops such a branch if the NaN would reach one of the loop's
/// results.
static void dropRecoveries(scf::ForOp loop) {
  for (scf::IfOp branch : llvm::to_vector(loop.getOps<scf::IfOp>())) {
    auto test = branch.getCondition().getDefiningOp<arith::CmpFOp>();
    if (!test || test.getPredicate() != arith::CmpFPredicate::UNO ||
        !matchPattern(test.getRhs(), m_AnyZeroFloat()) ||
        branch.getNumResults() == 0 ||
        !branch.elseBlock()->without_terminator().empty() ||
        branch.elseYield().getOperand(0) != test.getLhs())
      continue;
    const ForwardSlice slice(branch.getResult(0), loop);
    if (!slice.operations.contains(loop.getBody()->getTerminator()) ||
        !llvm::all_of(slice.operations, [&](Operation *op) {
          return op == loop.getBody()->getTerminator() ||
                 isa<arith::AddFOp, arith::SubFOp, arith::MulFOp,
                     arith::NegFOp>(op);
        }))
      continue;
    branch.replaceAllUsesWith(branch.elseYield().getOperands());
    branch.erase();
  }
}

/// Replaces a loop by one with just one of its running values.
static Value keepOnly(Builder &builder, scf::ForOp loop, unsigned position) {
  scf::ForOp own =
      makeLoop(builder, loop, countOf(loop), loop.getInitArgs()[position],
               [&](Value step, ValueRange sum) {
                 SmallVector<Value> running(loop.getInitArgs());
                 running[position] = sum[0];
                 return SmallVector<Value>{
                     cloneStep(builder, loop, {}, step, running)[position]};
               });
  loop.erase();
  return own.getResult(0);
}

/// Adds a nest that stores one of the sums. Null unless that is one of
/// products.
static Value storeSum(NestOp nest, scf::ForOp loop, unsigned position) {
  Builder host = Builder::hostOf(nest), builder(nest);
  const Type type = loop.getResult(position).getType();
  Value bytes = host.i64(byteWidth(type));
  for (const Value count : nest.getCounts())
    bytes = host.mul(bytes, count);
  const Value sums = host.named(host.make<TemporaryOp>(bytes, "sums"), "sums");
  auto made = builder.make<NestOp>(nest.getCounts());
  made->setDiscardableAttrs(nest->getDiscardableAttrDictionary());
  bool isApart = false;
  builder.fill(
      made.getRegion(), nest.getCounts().getTypes(), [&](ValueRange counters) {
        IRMapping mapping;
        mapping.map(nest.getBody()->getArguments(), counters);
        auto both = evaluate(builder, loop.getResult(position), mapping, nest)
                        .getDefiningOp<scf::ForOp>();
        dropRecoveries(both);
        isApart = !backwardSlice(both.getYieldedValues()[position], both)
                       .contains(both.getRegionIterArg(1 - position));
        builder.store(
            keepOnly(builder, both, position), sums,
            builder.mul(numberOf(builder, nest, counters), byteWidth(type)));
      });
  if (!isApart)
    return nullptr;
  tidy(made);
  const auto order = llvm::to_vector(
      llvm::reverse(llvm::seq<int>(static_cast<int>(nest.getCounts().size()))));
  return findSumOfProducts(AccessAnalysis(made), order) ? sums : nullptr;
}

static scf::ForOp findPairOfSums(NestOp nest) {
  if (nest.getCounts().size() < 2 ||
      llvm::none_of(nest.getOps<scf::ForOp>(), [](scf::ForOp loop) {
        return loop.getNumResults() == 2 &&
               isa<FloatType>(loop.getResult(0).getType());
      }))
    return nullptr;
  const std::optional<ReductionLoops> loops =
      findReductionLoops(AccessAnalysis(nest));
  scf::ForOp loop =
      loops && loops->loops.size() == 1 ? loops->outer() : nullptr;
  return loop && loop->getParentOp() == nest && loop.getNumResults() == 2 &&
                 isa<FloatType>(loop.getResult(0).getType()) &&
                 llvm::all_equal(loop.getResultTypes())
             ? loop
             : nullptr;
}

void separateSums(VariantOp normal) {
  if (!llvm::hasSingleElement(normal.getOps<NestOp>()) ||
      !findPairOfSums(*normal.getOps<NestOp>().begin()))
    return;
  Builder builder(normal);
  builder.setInsertionPointAfter(normal);
  auto variant = cast<VariantOp>(builder.clone(*normal));
  variant.setName("distributed");
  NestOp nest = *variant.getOps<NestOp>().begin();
  scf::ForOp loop = findPairOfSums(nest);
  builder.setInsertionPoint(loop);
  SmallVector<Value, 2> sums;
  for (const unsigned position : {0, 1}) {
    sums.push_back(storeSum(nest, loop, position));
    if (!sums.back())
      return variant.erase();
  }
  const Type type = loop.getResult(0).getType();
  for (Value &sum : sums)
    sum = builder.load(
        type, sum,
        builder.mul(numberOf(builder, nest, nest.getBody()->getArguments()),
                    byteWidth(type)));
  putUnderBranch(loop, builder.make<arith::CmpFOp>(arith::CmpFPredicate::UNO,
                                                   sums[0], sums[1]));
  cast<scf::IfOp>(loop->getParentOp()).elseYield()->setOperands(sums);
}

} // namespace tornado
