#include "tornado/Analysis/Flow.h"

using namespace mlir;

namespace tornado {

std::optional<Choice> asChoice(Value value) {
  if (auto select = value.getDefiningOp<arith::SelectOp>())
    return Choice{select.getCondition(), select.getTrueValue(),
                  select.getFalseValue()};
  if (auto branch = value.getDefiningOp<scf::IfOp>()) {
    const unsigned index = cast<OpResult>(value).getResultNumber();
    return Choice{branch.getCondition(), branch.thenYield().getOperand(index),
                  branch.elseYield().getOperand(index)};
  }
  return std::nullopt;
}

SmallVector<Value, 2> mergedFrom(Value value) {
  if (const std::optional<Choice> choice = asChoice(value))
    return {choice->onTrue, choice->onFalse};
  auto argument = dyn_cast<BlockArgument>(value);
  Operation *owner =
      argument ? argument.getOwner()->getParentOp() : value.getDefiningOp();
  unsigned index = argument ? argument.getArgNumber()
                            : cast<OpResult>(value).getResultNumber();
  if (auto loop = dyn_cast<scf::ForOp>(owner);
      loop && value != loop.getInductionVar()) {
    index -= argument ? 1 : 0;
    return {loop.getInitArgs()[index], loop.getYieldedValues()[index]};
  }
  if (auto loop = dyn_cast<scf::WhileOp>(owner)) {
    if (argument && argument.getOwner() == loop.getBeforeBody())
      return {loop.getInits()[index], loop.getYieldOp().getOperand(index)};
    return {loop.getConditionOp().getArgs()[index]};
  }
  return {};
}

SmallVector<Value, 2> mergedInto(OpOperand &use) {
  Operation *user = use.getOwner();
  unsigned index = use.getOperandNumber();
  if (isa<arith::SelectOp>(user) && index > 0)
    return {user->getResult(0)};
  if (isa<scf::ConditionOp>(user) && index > 0) {
    auto loop = cast<scf::WhileOp>(user->getParentOp());
    return {loop.getAfterArguments()[index - 1], loop.getResult(index - 1)};
  }
  const bool yields = isa<scf::YieldOp>(user);
  Operation *owner = yields ? user->getParentOp() : user;
  if (auto loop = dyn_cast<scf::ForOp>(owner);
      loop && (yields || index >= loop.getNumControlOperands())) {
    index -= yields ? 0 : loop.getNumControlOperands();
    return {loop.getRegionIterArg(index), loop.getResult(index)};
  }
  if (auto loop = dyn_cast<scf::WhileOp>(owner))
    return {loop.getBeforeArguments()[index]};
  if (yields && isa<scf::IfOp>(owner))
    return {owner->getResult(index)};
  return {};
}

bool isUndefined(Value value) {
  if (const std::optional<Choice> choice = asChoice(value))
    return isUndefined(choice->onTrue) && isUndefined(choice->onFalse);
  return value.getDefiningOp<UndefinedOp>();
}

Value controlOf(Operation *op) {
  if (auto branch = dyn_cast<scf::IfOp>(op))
    return branch.getCondition();
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return loop.getUpperBound();
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    return loop.getConditionOp().getCondition();
  return nullptr;
}

void addImplied(Literal literal, SmallVectorImpl<Literal> &literals) {
  const auto [condition, holds] = literal;
  Operation *op = condition.getDefiningOp();
  if (constantOf(condition) == (holds ? -1 : 0))
    return;
  if (isa_and_nonnull<arith::XOrIOp>(op) && constantOf(op->getOperand(1)) == -1)
    return addImplied({op->getOperand(0), !holds}, literals);
  if (holds ? isa_and_nonnull<arith::AndIOp>(op)
            : isa_and_nonnull<arith::OrIOp>(op)) {
    addImplied({op->getOperand(0), holds}, literals);
    return addImplied({op->getOperand(1), holds}, literals);
  }
  if (const std::optional<Choice> choice = asChoice(condition))
    for (const bool side : {true, false})
      if (constantOf(side ? choice->onFalse : choice->onTrue) ==
          (holds ? 0 : -1)) {
        addImplied({choice->condition, side}, literals);
        return addImplied({side ? choice->onTrue : choice->onFalse, holds},
                          literals);
      }
  if (!llvm::is_contained(literals, literal))
    literals.push_back(literal);
}

ForwardSlice::ForwardSlice(Value source, Operation *scope) {
  values.insert(source);
  for (std::size_t next = 0; next < values.size(); ++next)
    for (OpOperand &use : Value(values[next]).getUses()) {
      Operation *user = use.getOwner();
      operations.insert(user);
      if (user->hasTrait<OpTrait::IsTerminator>() &&
          user->getParentOp() == scope)
        continue;
      if (const auto merged = mergedInto(use); !merged.empty()) {
        values.insert_range(merged);
        continue;
      }
      Operation *steered =
          isa<scf::ConditionOp>(user) ? user->getParentOp() : user;
      values.insert_range(steered->getResults());
      steered->walk([&](Operation *inner) { operations.insert(inner); });
    }
}

ValueSet backwardSlice(ValueRange values, Operation *scope) {
  ValueSet slice;
  auto add = [&](ValueRange more) {
    for (const Value value : more)
      if (value && !isInvariant(value, scope))
        slice.insert(value);
  };
  add(values);
  for (std::size_t next = 0; next < slice.size(); ++next) {
    Value value = slice[next];
    Operation *owner = value.getDefiningOp();
    if (owner && owner->getNumRegions() == 0) {
      add(owner->getOperands());
      continue;
    }
    owner = owner ? owner : value.getParentRegion()->getParentOp();
    if (owner == scope)
      continue;
    add(mergedFrom(value));
    add(controlOf(owner));
  }
  return slice;
}

bool hasOwnEffect(Operation *op) {
  return op->getNumRegions() == 0 && !isa<LoadOp, AllocaOp>(op) &&
         !isMemoryEffectFree(op);
}

bool hasEffect(Operation *op) {
  return op
      ->walk([](Operation *part) {
        return hasOwnEffect(part) ? WalkResult::interrupt()
                                  : WalkResult::advance();
      })
      .wasInterrupted();
}

unsigned countOperations(Operation *op) {
  unsigned count = 0;
  op->walk([&](Operation *) { ++count; });
  return count;
}

bool mayPrecede(Operation *first, Operation *second, Operation *scope) {
  for (Operation *around = first->getParentOp(); around != scope;
       around = around->getParentOp())
    if (isa<scf::ForOp, scf::WhileOp>(around) && around->isAncestor(second))
      return true;
  for (Operation *outer = first; outer != scope; outer = outer->getParentOp())
    if (Operation *other = outer->getBlock()->findAncestorOpInBlock(*second))
      return outer != other && outer->isBeforeInBlock(other);
  return false;
}

/// The operator under which a use takes the running value.
static std::optional<Operator> operatorApplied(OpOperand &use) {
  Operation *user = use.getOwner();
  if (use.getOperandNumber() == 0) {
    if (isa<arith::SubIOp>(user))
      return Operator::Add;
    if (isa<arith::SubFOp>(user))
      return Operator::AddFloat;
    if (isa<arith::ShLIOp>(user))
      return Operator::Mul;
  }
  return operatorOf(user);
}

std::optional<Operator> chainOperator(Value source, const ValueSet &values,
                                      unsigned bits,
                                      function_ref<bool(OpOperand &)> isEnd) {
  std::optional<Operator> kind;
  bool converts = false;
  for (const Value value : values) {
    if (!value.getType().isIntOrFloat() ||
        value.getType().isInteger() != source.getType().isInteger() ||
        value.getType().getIntOrFloatBitWidth() < bits)
      return std::nullopt;
    for (const Value merged :
         value == source ? SmallVector<Value, 2>() : mergedFrom(value))
      if (!values.contains(merged) && !isUndefined(merged))
        return std::nullopt;
    for (OpOperand &use : value.getUses()) {
      Operation *user = use.getOwner();
      if (isEnd(use))
        continue;
      if (isa<arith::ExtSIOp, arith::ExtUIOp, arith::TruncIOp, arith::ExtFOp,
              arith::TruncFOp>(user)) {
        converts = true;
        continue;
      }
      if (!mergedInto(use).empty())
        continue;
      const std::optional<Operator> applied = operatorApplied(use);
      if (!applied || (kind && kind != applied) ||
          values.contains(user->getOperand(1 - use.getOperandNumber())))
        return std::nullopt;
      kind = applied;
    }
  }
  // Truncation commutes with arithmetic and with bits, but not with order.
  if (converts && kind >= Operator::MinSigned && kind <= Operator::MaxUnsigned)
    return std::nullopt;
  return kind;
}

} // namespace tornado
