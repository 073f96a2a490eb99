// Sums products of bytes four at a time. A step of the loop around such sums
// has one branch for all of them, so that their loads wait together.
//
//   for g: { for j < 32: d += a[g][j] * b[g][j]; s += scale[g] * d }
//     ==>   for g: s += aligned ? scale[g] * (8 times tornado.dot) : as before

#include "Runs.h"
#include "Steps.h"
#include "Transformations.h"
#include "tornado/Analysis/ByteSums.h"
#include "tornado/Transforms/Utils/Cleanup.h"
#include "tornado/Transforms/Utils/Evaluate.h"

using namespace mlir;

namespace tornado {

/// (a + c) * (b + d) is summed as its four products, which is exact in
/// arithmetic that wraps around.
static Value addRun(Builder &builder, Value sum,
                    const std::array<ByteSums::Factor, 2> &term,
                    function_ref<SmallVector<Value>(Value)> wordsOf,
                    const IRMapping &outside) {
  const ByteSums::Factor one;
  auto dot = [&](Value total, const ByteSums::Factor &left,
                 const ByteSums::Factor &right) {
    const SmallVector<Value> lefts = wordsOf(left.byte);
    for (const auto [a, b] : llvm::zip(lefts, wordsOf(right.byte)))
      total = builder.make<DotOp>(total, a, b, left.hasSign, right.hasSign);
    return total;
  };
  auto timesOffset = [&](Value value, const ByteSums::Factor &factor) {
    const Value product = builder.apply(Operator::Mul, value,
                                        outside.lookupOrDefault(factor.offset));
    return factor.subtracts
               ? builder.fold<arith::SubIOp>(builder.i32(0), product)
               : product;
  };
  auto add = [&](Value value) {
    sum = builder.apply(Operator::Add, sum, value);
  };
  const auto &[left, right] = term;
  const Value zero = builder.i32(0);
  if (left.offset)
    add(timesOffset(dot(zero, right, one), left));
  if (right.offset)
    add(timesOffset(dot(zero, left, one), right));
  if (left.offset && right.offset)
    add(timesOffset(timesOffset(dot(zero, one, one), left), right));
  return dot(sum, left, right);
}

static auto runStarts(const ByteSums &sums) {
  return llvm::map_range(
      llvm::seq(constantOf(countOf(sums.loop)).value_or(0) / sums.run.lanes),
      [lanes = sums.run.lanes](int run) { return run * lanes; });
}

static void emit(Builder &builder, const ByteSums &sums, IRMapping &mapping) {
  scf::ForOp loop = sums.loop;
  evaluateCaptures(builder, loop, mapping);
  auto totals = llvm::map_to_vector(loop.getInitArgs(), [&](Value initial) {
    return evaluate(builder, initial, mapping, loop->getParentOp());
  });
  RunEmitter runs(builder, loop, sums.run, mapping, /*forCpu=*/false);
  for (const int first : runStarts(sums))
    runs.start(builder.i32(first), [&](Bytewise &bytewise) {
      auto wordsOf = [&](Value byte) {
        return byte ? bytewise.wordsOf(byte, loop)
                    : SmallVector<Value>(sums.run.lanes / 4,
                                         builder.i32(Bytewise::eachByte));
      };
      for (auto [total, term] : llvm::zip(totals, sums.terms))
        total = addRun(builder, total, term, wordsOf, mapping);
    });
  mapping.map(loop.getResults(), totals);
}

/// The last values that follow from the sums, before a step's running values
/// come in.
static SmallVector<Value> findOutcomes(scf::ForOp outer,
                                       ArrayRef<ByteSums> all) {
  Block &body = *outer.getBody();
  DenseSet<Operation *> late{body.getTerminator()}, following;
  auto addSlice = [&](Value source, DenseSet<Operation *> &set) {
    for (Operation *op : ForwardSlice(source, outer).operations)
      set.insert(body.findAncestorOpInBlock(*op));
  };
  for (const Value carried : outer.getRegionIterArgs())
    addSlice(carried, late);
  for (const ByteSums &sums : all) {
    following.insert(sums.loop);
    for (const Value result : sums.loop->getResults())
      addSlice(result, following);
  }
  SmallVector<Value> outcomes;
  for (Operation &op : body)
    if (following.contains(&op) && !late.contains(&op))
      for (const Value result : op.getResults())
        if (llvm::any_of(result.getUsers(), [&](Operation *user) {
              return late.contains(body.findAncestorOpInBlock(*user));
            }))
          outcomes.push_back(result);
  return outcomes;
}

static void rewrite(scf::ForOp outer) {
  const SmallVector<ByteSums, 0> all = findByteSums(outer);
  const SmallVector<Value> outcomes = findOutcomes(outer, all);
  if (outcomes.empty() || !llvm::all_of(outcomes, [](Value value) {
        return value.getType().isIntOrFloat();
      }))
    return;
  Builder builder = Builder::atStartOf(outer);
  IRMapping before;
  Value misfit = builder.i64(0);
  for (const ByteSums &sums : all) {
    evaluateCaptures(builder, sums.loop, before);
    RunEmitter runs(builder, sums.loop, sums.run, before, /*forCpu=*/false);
    for (const int first : runStarts(sums))
      misfit = builder.bitOr(runs.findMisfit(builder.i32(first)), misfit);
    sums.loop->setAttr(unrollAttrName, builder.getI32IntegerAttr(1));
  }
  auto branch = builder.make<scf::IfOp>(
      ValueRange(outcomes).getTypes(), builder.equal(misfit, builder.i64(0)),
      /*addThenBlock=*/true, /*addElseBlock=*/true);
  for (Block *arm : {branch.thenBlock(), branch.elseBlock()}) {
    builder.setInsertionPointToStart(arm);
    IRMapping mapping;
    if (arm == branch.thenBlock())
      for (const ByteSums &sums : all)
        emit(builder, sums, mapping);
    builder.make<scf::YieldOp>(llvm::map_to_vector(outcomes, [&](Value value) {
      return evaluate(builder, value, mapping, outer);
    }));
  }
  for (auto [outcome, result] : llvm::zip(outcomes, branch.getResults()))
    Value(outcome).replaceAllUsesWith(result);
  simplify(outer);
}

void sumBytesByWords(NestOp nest) {
  for (const SharedLoop &shared : findSharedLoops(nest))
    if (!shared.isScan)
      rewrite(shared.loop);
}

} // namespace tornado
