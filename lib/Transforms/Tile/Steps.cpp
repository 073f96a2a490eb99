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

} // namespace tornado
