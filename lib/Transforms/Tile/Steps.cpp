#include "Steps.h"

#include "tornado/Analysis/Reductions.h"
#include "tornado/Transforms/Utils/Evaluate.h"

#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace tornado {

scf::ForOp loopOf(NestOp nest) { return *nest.getOps<scf::ForOp>().begin(); }

void evaluateCaptures(Builder &builder, scf::ForOp loop, IRMapping &mapping) {
  ValueSet needed;
  getUsedValuesDefinedAbove(loop->getRegions(), needed);
  for (const Value value : needed)
    evaluate(builder, value, mapping, loop->getParentOp());
}

scf::ForOp makeLoop(Builder &builder, scf::ForOp like, Value count,
                    ValueRange initial,
                    function_ref<SmallVector<Value>(Value, ValueRange)> step) {
  const Value zero = builder.i64(0);
  auto loop = builder.make<scf::ForOp>(zero, count, builder.i64(1), initial);
  loop->setDiscardableAttrs(like->getDiscardableAttrDictionary());
  const OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(loop.getBody());
  const SmallVector<Value> next =
      step(loop.getInductionVar(), loop.getRegionIterArgs());
  // A loop with no values has its terminator already.
  if (!next.empty())
    builder.make<scf::YieldOp>(next);
  return loop;
}

SmallVector<Operator> operatorsOf(scf::ForOp loop) {
  SmallVector<unsigned> others;
  SmallVector<Operator> kinds(loop.getNumResults());
  for (const Reduction &reduction : sortCarried(loop, others))
    kinds[reduction.positions[0]] = reduction.op;
  return kinds;
}

SmallVector<Value> identitiesOf(Builder &builder, scf::ForOp loop) {
  SmallVector<Value> identities;
  for (auto [kind, type] : llvm::zip(operatorsOf(loop), loop.getResultTypes()))
    identities.push_back(builder.constant(identityOf(kind, type)));
  return identities;
}

Value numberOf(Builder &builder, NestOp nest, ValueRange counters) {
  Value flat = builder.i64(0);
  for (auto [counter, count] : llvm::zip(counters, nest.getCounts()))
    flat = builder.add(builder.mul(flat, count), counter);
  return flat;
}

} // namespace tornado
