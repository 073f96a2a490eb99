#include "tornado/Transforms/Utils/Loops.h"

#include "tornado/Dialect/Elements.h"
#include "tornado/Transforms/Utils/Cleanup.h"

using namespace mlir;

namespace tornado {

void inlineBody(Builder &builder, scf::ForOp loop, Value counter) {
  Block &body = *loop.getBody();
  body.getTerminator()->erase();
  loop.getInductionVar().replaceAllUsesWith(counter);
  builder.getInsertionBlock()->getOperations().splice(
      builder.getInsertionPoint(), body.getOperations());
  loop.erase();
}

SmallVector<Value> cloneStep(Builder &builder, scf::ForOp loop,
                             IRMapping mapping, Value step,
                             ValueRange running) {
  mapping.map(loop.getInductionVar(), step);
  mapping.map(loop.getRegionIterArgs(), running);
  for (Operation &op : loop.getBody()->without_terminator())
    builder.clone(op, mapping);
  return llvm::map_to_vector(loop.getYieldedValues(), [&](Value next) {
    return mapping.lookupOrDefault(next);
  });
}

void rebuildOffsets(Domain &domain) {
  for (Operation *access : accessesIn(domain.scope))
    if (const std::optional<LinearForm> form =
            domain.formOf(offsetOf(access))) {
      Builder builder(access);
      access->setOperand(access->getNumOperands() - 1,
                         domain.materialize(builder, *form));
    }
}

SmallVector<LinearForm, 1> exactLimitsOf(scf::ForOp loop, Domain &domain) {
  if (!countOf(loop))
    return {};
  if (const Domain::Limits limits = domain.limitsOf(countOf(loop));
      limits.areExact)
    return limits.forms;
  if (const std::optional<LinearForm> whole = domain.formOf(countOf(loop)))
    return {*whole};
  return {};
}

Value buildCount(Builder &builder, ArrayRef<LinearForm> limits,
                 const Domain &domain) {
  Value count;
  for (const LinearForm &limit : limits) {
    const Value own = domain.materialize(builder, limit);
    count = count ? builder.min(count, own) : own;
  }
  return builder.max(count, builder.i64(0));
}

bool hasBound(scf::ForOp loop, Domain &domain) {
  return countOf(loop) &&
         domain.isBounded(domain.counter(loop.getInductionVar()));
}

Value boundOf(scf::ForOp loop, Domain &domain) {
  if (!hasBound(loop, domain))
    return nullptr;
  if (isInvariant(countOf(loop), domain.scope))
    return countOf(loop);
  Builder host = Builder::hostOf(loop);
  const Value last =
      domain.greatest(host, domain.counter(loop.getInductionVar()));
  return host.max(host.add(last, 1), host.i64(0));
}

/// What holds wherever the loop has an effect or changes a value.
static SmallVector<Literal> commonLiterals(scf::ForOp loop) {
  std::optional<SmallVector<Literal>> common;
  auto meet = [&](const SmallVector<Literal> &literals) {
    if (!common)
      common = literals;
    llvm::erase_if(*common, [&](Literal literal) {
      return !llvm::is_contained(literals, literal);
    });
  };
  loop.walk([&](Operation *op) {
    if (!hasOwnEffect(op))
      return;
    SmallVector<Literal> literals;
    for (; op != loop; op = op->getParentOp())
      if (auto branch = dyn_cast<scf::IfOp>(op->getParentOp()))
        addImplied(
            {branch.getCondition(), op->getBlock() == branch.thenBlock()},
            literals);
    meet(literals);
  });
  for (auto [next, carried] :
       llvm::zip(loop.getYieldedValues(), loop.getRegionIterArgs())) {
    SmallVector<Literal> literals;
    if (const std::optional<Choice> choice = asChoice(next);
        choice && (choice->onFalse == carried || choice->onTrue == carried))
      addImplied({choice->condition, choice->onFalse == carried}, literals);
    meet(literals);
  }
  return common.value_or(SmallVector<Literal>());
}

void putUnderBranch(scf::ForOp loop, Value condition) {
  Builder builder(loop);
  auto branch =
      builder.make<scf::IfOp>(loop.getResultTypes(), condition,
                              /*addThenBlock=*/true, loop.getNumResults() > 0);
  loop.replaceAllUsesWith(branch.getResults());
  loop->moveBefore(branch.thenBlock(), branch.thenBlock()->end());
  builder.setInsertionPointAfter(loop);
  builder.make<scf::YieldOp>(loop.getResults());
  if (loop.getNumResults()) {
    builder.setInsertionPointToEnd(&branch.getElseRegion().front());
    builder.make<scf::YieldOp>(loop.getInitArgs());
  }
}

/// A reduction loop keeps its tests, since only at a nest's top can a tile take
/// it.
bool unswitch(scf::ForOp loop) {
  if (loop.getNumResults() || loop->hasAttr(independentAttrName) ||
      isa<VariantOp>(loop->getParentOp()))
    return false;
  for (const Literal literal : commonLiterals(loop)) {
    Value condition = literal.condition;
    if (!loop.isDefinedOutsideOfLoop(condition) || constantOf(condition) ||
        llvm::none_of(condition.getUsers(),
                      [&](Operation *user) { return loop->isAncestor(user); }))
      continue;
    Builder builder(loop);
    condition.replaceUsesWithIf(
        builder.boolean(literal.holds),
        [&](OpOperand &use) { return loop->isAncestor(use.getOwner()); });
    putUnderBranch(loop, literal.holds ? condition : builder.bitNot(condition));
    return true;
  }
  return false;
}

/// Replaces a loop's counter by what `old` makes of it.
static void substitute(scf::ForOp loop,
                       function_ref<Value(Builder &, Value)> old) {
  const auto uses = llvm::map_to_vector(loop.getInductionVar().getUses(),
                                        [](OpOperand &use) { return &use; });
  Builder builder(loop);
  builder.setInsertionPointToStart(loop.getBody());
  const Value value = old(builder, loop.getInductionVar());
  for (OpOperand *use : uses)
    use->set(value);
  loop->removeAttr(originAttrName);
}

bool tighten(scf::ForOp loop, Domain &domain) {
  SmallVector<LinearForm, 1> limits = exactLimitsOf(loop, domain);
  if (limits.empty())
    return false;
  const unsigned own = domain.numberOf(loop.getInductionVar());
  const LinearForm counter = domain.counter(loop.getInductionVar());
  std::optional<LinearForm> start;
  SmallVector<Literal> absorbed;
  for (const Literal literal : commonLiterals(loop)) {
    if (!backwardSlice(literal.condition, loop)
             .contains(loop.getInductionVar()))
      continue;
    const auto forms =
        domain.constraintsOf(literal, loop.getBody()->getTerminator());
    const LinearForm *form =
        forms && forms->size() == 1 ? &forms->front() : nullptr;
    const bool isOuter = form && form->isAffine() && !form->strides.empty() &&
                         form->strides.rbegin()->first == own;
    if (isOuter && form->stride(own) == -1) {
      limits.push_back(*form + counter + 1);
    } else if (isOuter && form->stride(own) == 1 && !start &&
               domain.proves(counter - *form, loop)) {
      start = counter - *form;
    } else if (loop.getNumResults()) {
      // It would be neither a plain loop nor a plain guard.
      return false;
    } else {
      continue;
    }
    absorbed.push_back(literal);
  }
  if (absorbed.empty())
    return false;

  Builder builder(loop);
  for (LinearForm &limit : limits)
    limit = limit - start.value_or(LinearForm());
  const Value first = domain.materialize(builder, start.value_or(LinearForm()));
  loop.setUpperBound(buildCount(builder, limits, domain));
  for (auto [condition, holds] : absorbed)
    condition.replaceAllUsesWith(builder.boolean(holds));
  substitute(loop,
             [&](Builder &top, Value index) { return top.add(index, first); });
  return true;
}

/// How much of each outer counter to add, where the loop gets shorter by that.
static LinearForm chooseShift(scf::ForOp loop, Domain &domain) {
  const unsigned own = domain.numberOf(loop.getInductionVar());
  LinearForm shift;
  for (const LinearForm &limit : domain.limitsOf(countOf(loop)).forms)
    for (const auto &[outer, stride] : limit.strides) {
      int gain = 0;
      for (Operation *access : accessesIn(loop))
        if (const auto form = domain.formOf(offsetOf(access)))
          gain += (form->stride(outer) != 0) -
                  (form->stride(outer) + form->stride(own) * stride != 0);
      if (stride.constant().value_or(0) < 0 && gain > 0)
        shift.strides[outer] = stride * -1;
    }
  return shift;
}

void widenToBox(scf::ForOp loop, Operation *scope) {
  Domain domain(scope);
  const LinearForm shift = chooseShift(loop, domain),
                   counter = domain.counter(loop.getInductionVar());
  const SmallVector<LinearForm, 1> limits = exactLimitsOf(loop, domain);
  const Value count = countOf(loop);
  Builder host = Builder::hostOf(loop), builder(loop);
  Value bound = host.add(domain.greatest(host, counter + shift), 1);
  for (const LinearForm &limit : limits)
    if ((limit + shift).strides.empty())
      bound = host.min(bound, domain.greatest(host, limit + shift));
  loop.setUpperBound(host.max(bound, host.i64(0)));
  Value index;
  const Value first = domain.materialize(builder, shift);
  substitute(loop, [&](Builder &top, Value shifted) {
    return index = top.sub(shifted, first);
  });

  Block &body = *loop.getBody();
  const auto inside = index.getDefiningOp()
                          ? std::next(index.getDefiningOp()->getIterator())
                          : body.begin();
  builder.setInsertionPoint(&body, inside);
  Value runs = builder.boolean(true);
  auto require = [&](const LinearForm &form) {
    const Value value = domain.materialize(builder, form);
    runs = builder.bitAnd(
        builder.compare(Builder::Predicate::sge, value, builder.i64(0)), runs);
  };
  if (!shift.strides.empty())
    require(counter - shift);
  for (const LinearForm &limit : limits)
    if (!(limit + shift).strides.empty())
      require(limit + shift - counter + -1);
  if (limits.empty())
    runs = builder.bitAnd(builder.less(index, count), runs);
  auto branch =
      builder.make<scf::IfOp>(loop.getResultTypes(), runs,
                              /*addThenBlock=*/true, loop.getNumResults() > 0);
  branch.thenBlock()->getOperations().splice(
      branch.thenBlock()->end(), body.getOperations(), inside, body.end());
  builder.setInsertionPointToEnd(&body);
  builder.make<scf::YieldOp>(branch.getResults());
  if (loop.getNumResults()) {
    builder.setInsertionPointToEnd(&branch.getElseRegion().front());
    builder.make<scf::YieldOp>(loop.getRegionIterArgs());
  }
  Domain shifted(scope);
  rebuildOffsets(shifted);
  tidy(scope);
}

Expansion::Expansion(scf::ForOp loop, Value bytes, StringRef name,
                     Domain &domain, bool isTurned) {
  Builder host = Builder::hostOf(loop);
  SmallVector<scf::ForOp> loops;
  for (; loop; loop = loop->getParentOfType<scf::ForOp>())
    loops.push_back(loop);
  if (isTurned)
    std::swap(loops[0], loops[1]);
  for (scf::ForOp one : loops) {
    counters.insert(counters.begin(), one.getInductionVar());
    strides.insert(strides.begin(), bytes);
    const Value bound = boundOf(one, domain);
    bytes = host.mul(bytes, host.max(bound, host.i64(0)));
  }
  buffer = host.named(host.make<TemporaryOp>(bytes, name), name);
}

Value Expansion::offset(Builder &builder, const IRMapping &mapping) const {
  Value sum = builder.i64(0);
  for (auto [counter, stride] : llvm::zip(counters, strides))
    sum = builder.add(
        sum,
        builder.mul(builder.widen(mapping.lookupOrDefault(counter)), stride));
  return sum;
}

void expandArray(AllocaOp array, scf::ForOp loop, Domain &domain) {
  Builder host = Builder::hostOf(loop);
  const Value size = host.i64(llvm::alignTo(array.getSize(), 8));
  const Expansion rows(
      loop, array.getCapacity() ? host.mul(array.getCapacity(), size) : size,
      nameOf(array.getLoc()), domain);
  for (Operation *access : to_vector(array->getUsers())) {
    Builder builder(access);
    setPlace(access, rows.buffer,
             builder.add(rows.offset(builder), offsetOf(access)));
  }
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

/// What follows from an unsigned quotient, PoCL computes again in each step of
/// a vectorised loop.
std::pair<Value, Value> divide(Builder &builder, Value count, Value divisor) {
  if (builder.getInsertionBlock()
          ->getParentOp()
          ->getParentOfType<VariantOp>()
          .getCpu()) {
    const Value quotient = builder.fold<arith::DivSIOp>(count, divisor);
    return {quotient, builder.sub(count, builder.mul(quotient, divisor))};
  }
  const Value rest = builder.urem(count, divisor);
  return {builder.udiv(count, divisor), rest};
}

Value numberOf(Builder &builder, NestOp nest, ValueRange counters) {
  Value flat = builder.i64(0);
  for (auto [counter, count] : llvm::zip(counters, nest.getCounts()))
    flat = builder.add(builder.mul(flat, count), counter);
  return flat;
}

} // namespace tornado
