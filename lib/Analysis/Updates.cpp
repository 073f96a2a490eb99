// Recognises read-modify-write sequences on one element.

#include "tornado/Analysis/Accesses.h"
#include "tornado/Analysis/Reductions.h"
#include "tornado/Dialect/Elements.h"

using namespace mlir;

namespace tornado {

static bool isSameElement(LoadOp load, StoreOp store) {
  return store.getBuffer() == load.getBuffer() &&
         store.getOffset() == load.getOffset() &&
         store.getValue().getType() == load.getType();
}

std::pair<Value, std::int64_t> splitConstant(Value offset) {
  std::int64_t constant = 0;
  for (auto sum = offset.getDefiningOp<arith::AddIOp>();
       sum && constantOf(sum.getRhs());
       sum = offset.getDefiningOp<arith::AddIOp>()) {
    constant += constantOf(sum.getRhs()).value_or(0);
    offset = sum.getLhs();
  }
  if (const auto whole = constantOf(offset))
    return {nullptr, constant + *whole};
  return {offset, constant};
}

static bool isApart(LoadOp load, Operation *other, Linearizer &linearizer) {
  const auto [first, a] = splitConstant(load.getOffset());
  const auto [second, b] = splitConstant(offsetOf(other));
  std::optional<std::int64_t> distance;
  const auto p = linearizer.linearize(load.getOffset()),
             q = linearizer.linearize(offsetOf(other));
  if (first == second)
    distance = b - a;
  else if (p && q && p->form.strides == q->form.strides)
    distance = (q->form.base - p->form.base).constant();
  return distance && (*distance >= byteWidth(load.getType()) ||
                      -*distance >= byteWidth(elementOf(other)));
}

/// The earliest value that has the same low bits.
static Value sourceOfBits(Value value, unsigned bits) {
  Operation *op = value.getDefiningOp();
  if (!isa_and_nonnull<arith::TruncIOp, arith::ExtSIOp, arith::ExtUIOp,
                       arith::AndIOp, arith::ShRSIOp>(op) ||
      op->getOperand(0).getType().getIntOrFloatBitWidth() < bits)
    return value;
  if (op->getNumOperands() == 1)
    return sourceOfBits(op->getOperand(0), bits);
  const auto constant =
      static_cast<std::uint64_t>(constantOf(op->getOperand(1)).value_or(0));
  if (isa<arith::AndIOp>(op) &&
      std::cmp_greater_equal(llvm::countr_one(constant), bits))
    return sourceOfBits(op->getOperand(0), bits);
  auto raised = op->getOperand(0).getDefiningOp<arith::ShLIOp>();
  return isa<arith::ShRSIOp>(op) && raised &&
                 raised.getRhs() == op->getOperand(1) &&
                 constant + bits == value.getType().getIntOrFloatBitWidth()
             ? sourceOfBits(raised.getLhs(), bits)
             : value;
}

static bool haveSameBits(Value a, Value b, unsigned bits) {
  a = sourceOfBits(a, bits);
  b = sourceOfBits(b, bits);
  Operation *first = a.getDefiningOp(), *second = b.getDefiningOp();
  return a == b || (isa_and_nonnull<arith::ExtSIOp, arith::ExtUIOp>(first) &&
                    second && first->getName() == second->getName() &&
                    first->getOperand(0) == second->getOperand(0));
}

/// Recognises an extremum where C has promoted a narrow element, if `x` fits
/// it.
static std::optional<Operator> matchPromoted(Literal test, Value taken,
                                             LoadOp load) {
  auto comparison = test.condition.getDefiningOp<arith::CmpIOp>();
  if (!comparison || !taken.getType().isInteger())
    return std::nullopt;
  const unsigned bits = taken.getType().getIntOrFloatBitWidth();
  const unsigned side = haveSameBits(comparison.getRhs(), taken, bits);
  const Value candidate = comparison->getOperand(side);
  const std::optional<Preference> preference = preferenceOf(test, candidate);
  Operation *promotion = comparison->getOperand(1 - side).getDefiningOp();
  if (!preference || !haveSameBits(candidate, taken, bits))
    return std::nullopt;
  if (!isa_and_nonnull<arith::ExtSIOp, arith::ExtUIOp>(promotion) ||
      promotion->getOperand(0) != load.getResult())
    return std::nullopt;
  const ConstantIntRanges range = rangeOf(candidate);
  if (isa<arith::ExtUIOp>(promotion) && range.umax().isIntN(bits))
    return preference->greater ? Operator::MaxUnsigned : Operator::MinUnsigned;
  if (isa<arith::ExtSIOp>(promotion) && !preference->isUnsigned &&
      range.smin().isSignedIntN(bits) && range.smax().isSignedIntN(bits))
    return preference->greater ? Operator::MaxSigned : Operator::MinSigned;
  return std::nullopt;
}

/// Recognises `if (x > element) element = x` and its select and mirror forms.
static std::optional<Operator> matchExtremum(const Update &update,
                                             const ForwardSlice &slice) {
  LoadOp load = update.load;
  StoreOp store = update.stores.front();
  SmallVector<Literal> literals;
  Value taken = store.getValue();
  if (const std::optional<Choice> choice = asChoice(taken);
      choice && slice.values.contains(taken)) {
    const bool side = choice->onFalse == load.getResult();
    if (!side && choice->onTrue != load.getResult())
      return std::nullopt;
    taken = side ? choice->onTrue : choice->onFalse;
    addImplied({choice->condition, side}, literals);
  }
  for (Operation *op = store; op->getBlock() != load->getBlock();
       op = op->getParentOp())
    if (auto branch = dyn_cast<scf::IfOp>(op->getParentOp()))
      addImplied({branch.getCondition(), op->getBlock() == branch.thenBlock()},
                 literals);
  llvm::erase_if(literals, [&](Literal literal) {
    return !slice.values.contains(literal.condition);
  });
  if (update.stores.size() != 1 || literals.size() != 1)
    return std::nullopt;
  const std::optional<Preference> preference = preferenceOf(literals[0], taken);
  if (!preference ||
      !llvm::is_contained(literals[0].condition.getDefiningOp()->getOperands(),
                          load.getResult()))
    return matchPromoted(literals[0], taken, load);
  if (!taken.getType().isInteger())
    return preference->greater ? Operator::MaxFloat : Operator::MinFloat;
  if (preference->isUnsigned)
    return preference->greater ? Operator::MaxUnsigned : Operator::MinUnsigned;
  return preference->greater ? Operator::MaxSigned : Operator::MinSigned;
}

/// The invariant that is all an update ever assigns, as in `if (e < 0) e = n`.
static Value soleAssigned(const Update &update, Operation *scope) {
  ValueSet stored, assigned;
  for (StoreOp store : update.stores)
    stored.insert(store.getValue());
  for (std::size_t next = 0; next < stored.size(); ++next)
    if (const std::optional<Choice> choice = asChoice(stored[next]);
        choice && !isInvariant(stored[next], scope))
      stored.insert_range(ArrayRef{choice->onTrue, choice->onFalse});
    else if (stored[next] != LoadOp(update.load).getResult())
      assigned.insert(stored[next]);
  return assigned.size() == 1 && isInvariant(assigned[0], scope) ? assigned[0]
                                                                 : nullptr;
}

/// Whether the new element depends only on the old, as in `if (e < 255) ++e`.
static bool isUniform(const Update &update, Operation *scope) {
  SmallVector<Value> causes;
  for (StoreOp store : update.stores) {
    causes.push_back(store.getValue());
    for (Operation *op = store; op->getBlock() != update.load->getBlock();)
      causes.push_back(controlOf(op = op->getParentOp()));
  }
  DenseSet<Value> seen{LoadOp(update.load).getResult()};
  while (!causes.empty()) {
    const Value value = causes.pop_back_val();
    if (isInvariant(value, scope) || !seen.insert(value).second)
      continue;
    Operation *op = value.getDefiningOp();
    if (const std::optional<Choice> choice = asChoice(value))
      causes.append({choice->condition, choice->onTrue, choice->onFalse});
    else if (op && op->getNumRegions() == 0 && isMemoryEffectFree(op))
      llvm::append_range(causes, op->getOperands());
    else
      return false;
  }
  return true;
}

static void classify(Update &update, const ForwardSlice &slice,
                     Operation *scope) {
  const bool storesChain = llvm::all_of(update.stores, [&](StoreOp store) {
    return slice.values.contains(store.getValue());
  });
  if (storesChain)
    update.kind = chainOperator(
        update.load, slice.values,
        update.load.getType().getIntOrFloatBitWidth(), [](OpOperand &use) {
          return isa<StoreOp>(use.getOwner()) && use.getOperandNumber() == 0;
        });
  if (!update.kind) {
    update.kind = matchExtremum(update, slice);
    if (StoreOp store = update.stores.front();
        !update.kind && storesChain && update.stores.size() == 1 &&
        store->getBlock() == update.load->getBlock())
      update.kind = matchLogical(update.load, store.getValue(), slice);
    if (!update.kind)
      update.effect = soleAssigned(update, scope);
    if (!update.kind && !update.effect && isUniform(update, scope))
      update.effect = update.load;
    return;
  }
  Operation *step = update.steps.front();
  if (update.steps.size() == 2 && step->getNumRegions() == 0 &&
      !isa<arith::ShLIOp>(step) && isa<StoreOp>(update.steps.back())) {
    update.operand =
        step->getOperand(step->getOperand(0) == update.load.getResult());
    update.subtracts = isa<arith::SubIOp, arith::SubFOp>(step);
  }
}

bool hasNativeAtomic(const Update &update) {
  const Type type = LoadOp(update.load).getType();
  if (!update.operand)
    return false;
  if (type.isInteger(32))
    return update.kind != Operator::Mul;
  return type.isInteger(64)
             ? update.kind == Operator::Add
             : update.kind == Operator::AddFloat && !type.isF16();
}

std::optional<Update> matchUpdate(LoadOp load, Linearizer &linearizer,
                                  Operation *scope) {
  Block *block = load->getBlock();
  const ForwardSlice slice(load, block->getParentOp());
  Update update{load};
  llvm::SetVector<Operation *> steps;
  for (Operation *op : slice.operations)
    steps.insert(block->findAncestorOpInBlock(*op));
  for (Operation *step : steps) {
    const WalkResult result = step->walk([&](Operation *op) {
      auto store = dyn_cast<StoreOp>(op);
      if (store && isSameElement(load, store))
        update.stores.push_back(store);
      else if (hasOwnEffect(op) || isa<scf::ForOp, scf::WhileOp>(op) ||
               (isa<LoadOp>(op) && (slice.values.contains(op->getOperand(1)) ||
                                    op->getOperand(0) == load.getBuffer())))
        return WalkResult::interrupt();
      update.crossesOthers |= isa<LoadOp>(op) && !update.stores.empty();
      return WalkResult::advance();
    });
    if (result.wasInterrupted() || step->hasTrait<OpTrait::IsTerminator>())
      return std::nullopt;
  }
  if (update.stores.empty())
    return std::nullopt;
  update.steps = steps.takeVector();
  llvm::sort(update.steps,
             [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); });

  // The whole update will happen at its last step.
  bool hasStored = false;
  for (Operation *between = load->getNextNode(); between != update.steps.back();
       between = between->getNextNode()) {
    if (llvm::is_contained(update.steps, between)) {
      hasStored |= holds<StoreOp>(between);
      continue;
    }
    const WalkResult result = between->walk([&](Operation *other) {
      if (!isa<StoreOp>(other) && !(hasStored && isa<LoadOp>(other)))
        return WalkResult::advance();
      if (bufferOf(other) == load.getBuffer())
        return isApart(load, other, linearizer) ? WalkResult::advance()
                                                : WalkResult::interrupt();
      update.crossesOthers |= !bufferOf(other).getDefiningOp<AllocaOp>();
      return WalkResult::advance();
    });
    if (result.wasInterrupted())
      return std::nullopt;
  }
  // A step's other results would be needed before then.
  for (Operation *step : update.steps)
    for (Operation *user : step->getUsers())
      if (!llvm::is_contained(update.steps,
                              block->findAncestorOpInBlock(*user)))
        return std::nullopt;
  classify(update, slice, scope);
  if (!update.kind && !update.effect)
    return std::nullopt;
  return update;
}

} // namespace tornado
