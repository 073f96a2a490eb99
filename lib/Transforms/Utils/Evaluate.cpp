#include "tornado/Transforms/Utils/Evaluate.h"

#include "tornado/Analysis/Flow.h"

#include "mlir/IR/Iterators.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace tornado {

Value evaluate(Builder &builder, Value value, IRMapping &mapping,
               Operation *scope) {
  Operation *op = value.getDefiningOp();
  if (mapping.contains(value) || !op || !scope->isProperAncestor(op))
    return mapping.lookupOrDefault(value);
  ValueSet needed(llvm::from_range, op->getOperands());
  getUsedValuesDefinedAbove(op->getRegions(), needed);
  for (const Value operand : needed)
    evaluate(builder, operand, mapping, scope);
  builder.clone(*op, mapping);
  return mapping.lookup(value);
}

Value evaluateWithoutEffects(Builder &builder, Value value, IRMapping &mapping,
                             Operation *scope) {
  const ValueSet needed = backwardSlice(value, scope);
  const auto earlier = mapping.getOperationMap();
  const Value result = evaluate(builder, value, mapping, scope);
  SmallVector<Operation *> spare;
  scope->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    const bool isNeeded = llvm::any_of(op->getResults(), [&](Value part) {
      return needed.contains(part) || isInvariant(part, scope);
    });
    if (Operation *copy = mapping.lookupOrNull(op);
        copy && copy != earlier.lookup(op) && !isNeeded &&
        !op->hasTrait<OpTrait::IsTerminator>())
      spare.push_back(copy);
  });
  for (Operation *op : spare) {
    for (Value unused : op->getResults())
      if (!unused.use_empty())
        unused.replaceAllUsesWith(
            Builder(op).make<UndefinedOp>(unused.getType()));
    op->erase();
  }
  return result;
}

} // namespace tornado
