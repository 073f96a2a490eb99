#include "tornado/Analysis/Domain.h"

using namespace mlir;

namespace tornado {

using Predicate = arith::CmpIPredicate;

LinearForm inSecondIteration(const LinearForm &form,
                             function_ref<bool(unsigned)> shared) {
  LinearForm second{form.base, {}};
  for (const auto &[counter, stride] : form.strides)
    second.strides[shared && shared(counter) ? counter
                                             : counter + secondIteration] =
        stride;
  return second;
}

void assume(VariantOp variant, Value condition, const Twine &text) {
  if (constantOf(condition) == -1)
    return;
  Builder builder(variant);
  builder.setInsertionPoint(
      variant.getBody(),
      llvm::find_if_not(*variant.getBody(),
                        [](Operation &op) { return isa<AssumeOp>(op); }));
  builder.make<AssumeOp>(condition, text.str());
}

Domain::Domain(Operation *scope, Linearizer::Mode mode)
    : scope(scope), linearizer(scope, mode) {}

unsigned Domain::numberOf(Value counter) const {
  return linearizer.counterNumber(counter).value_or(0);
}

/// `j - 1` as an unsigned number is how people test for a border.
static bool surelyWraps(const NoWrap &part) {
  return !part.isSigned && !part.form.base.terms.empty() &&
         llvm::all_of(part.form.base.terms,
                      [](const auto &term) { return term.second < 0; });
}

std::optional<LinearForm> Domain::formOf(Value value) {
  std::optional<LinearValue> linear = linearizer.linearize(value);
  if (!linear || value.getType().isInteger(1))
    return std::nullopt;
  if (!linear->mayWrap)
    return linear->form;
  if (linearizer.mode != Linearizer::Mode::Optimistic)
    return std::nullopt;
  if (const unsigned bits = value.getType().getIntOrFloatBitWidth(); bits < 64)
    linear->noWraps.push_back({linear->form, bits, true});
  if (llvm::any_of(linear->noWraps, [&](const NoWrap &part) {
        return part.bits < 31 || surelyWraps(part) || !isBounded(part.form);
      }))
    return std::nullopt;
  for (const NoWrap &part : linear->noWraps)
    if (!llvm::is_contained(assumed, part))
      assumed.push_back(part);
  return linear->form;
}

Domain::Limits Domain::limitsOf(Value count) {
  Operation *op = count.getDefiningOp();
  if (isa_and_nonnull<arith::MaxSIOp>(op) && constantOf(op->getOperand(1)) == 0)
    return limitsOf(op->getOperand(0));
  if (isa_and_nonnull<arith::ExtSIOp>(op) &&
      isa_and_nonnull<arith::MaxSIOp, arith::MinSIOp, arith::SelectOp>(
          op->getOperand(0).getDefiningOp()))
    return limitsOf(op->getOperand(0));
  // LLVM spells `max(n - c, 0)` as `max(n, c) - c`.
  if (auto sum = (isa_and_nonnull<arith::ExtSIOp, arith::ExtUIOp>(op)
                      ? op->getOperand(0)
                      : count)
                     .getDefiningOp<arith::AddIOp>()) {
    auto floor = sum.getLhs().getDefiningOp<arith::MaxSIOp>();
    const std::int64_t least =
        floor ? constantOf(floor.getRhs()).value_or(0) : 0;
    if (least > 0 && constantOf(sum.getRhs()) == -least) {
      Limits limits = limitsOf(floor.getLhs());
      for (LinearForm &form : limits.forms)
        form = form + -least;
      return limits;
    }
  }
  if (isa_and_nonnull<arith::MinSIOp>(op)) {
    Limits limits = limitsOf(op->getOperand(0));
    const Limits more = limitsOf(op->getOperand(1));
    limits.forms.append(more.forms);
    limits.areExact &= more.areExact;
    return limits;
  }
  if (auto choice = dyn_cast_or_null<arith::SelectOp>(op);
      choice && (constantOf(choice.getFalseValue()) == 0 ||
                 constantOf(choice.getTrueValue()) == 0)) {
    const bool runs = constantOf(choice.getFalseValue()) == 0;
    Limits limits =
        limitsOf(runs ? choice.getTrueValue() : choice.getFalseValue());
    const auto tests = constraintsOf({choice.getCondition(), runs}, op);
    limits.areExact &=
        tests && llvm::all_of(*tests, [&](const LinearForm &test) {
          return llvm::is_contained(limits.forms, test + 1) ||
                 llvm::is_contained(limits.forms, test);
        });
    return limits;
  }
  Operation *inner = isa_and_nonnull<arith::ExtUIOp>(op)
                         ? op->getOperand(0).getDefiningOp()
                         : op;
  if (isa_and_nonnull<arith::MinUIOp>(inner)) {
    const auto first = formOf(inner->getOperand(0)),
               second = formOf(inner->getOperand(1));
    if (first && second && takeAsNatural(*first) && takeAsNatural(*second))
      return {{*first, *second}};
  }
  if (const std::optional<LinearForm> form = formOf(count))
    return {{*form}};
  return {boundsOf(count, /*areUpper=*/true), false};
}

/// A band's count is `min(i + d, n) - max(i - d, 0)`.
SmallVector<LinearForm, 1> Domain::boundsOf(Value value, bool areUpper) {
  if (const std::optional<LinearForm> form = formOf(value))
    return {*form};
  Operation *op = value.getDefiningOp();
  if (isa_and_nonnull<arith::ExtSIOp>(op))
    return boundsOf(op->getOperand(0), areUpper);
  SmallVector<LinearForm, 1> bounds;
  if (areUpper ? isa_and_nonnull<arith::MinSIOp>(op)
               : isa_and_nonnull<arith::MaxSIOp>(op)) {
    for (const Value operand : op->getOperands())
      bounds.append(boundsOf(operand, areUpper));
    return bounds;
  }
  // LLVM extends with zeros what it knows is not negative.
  if (isa_and_nonnull<arith::ExtUIOp>(op) &&
      rangeOf(op->getOperand(0)).smin().isNonNegative())
    return boundsOf(op->getOperand(0), areUpper);
  if (!isa_and_nonnull<arith::AddIOp, arith::SubIOp>(op) ||
      !cast<arith::ArithIntegerOverflowFlagsInterface>(op).hasNoSignedWrap())
    return bounds;
  const bool adds = isa<arith::AddIOp>(op);
  constexpr std::size_t mostBounds = 8;
  for (const LinearForm &left : boundsOf(op->getOperand(0), areUpper))
    for (const LinearForm &right :
         boundsOf(op->getOperand(1), areUpper == adds))
      if (bounds.size() < mostBounds)
        bounds.push_back(adds ? left + right : left - right);
  return bounds;
}

bool Domain::isNatural(const LinearForm &form) const {
  return form.base.constant().value_or(-1) >= 0 &&
         llvm::all_of(form.strides, [&](const auto &entry) {
           const auto range = linearizer.ranges.find(entry.first);
           return entry.second.constant().value_or(-1) >= 0 &&
                  (range == linearizer.ranges.end() || range->second);
         });
}

bool Domain::takeAsNatural(const LinearForm &form) {
  if (isNatural(form))
    return true;
  const NoWrap part{form, 63, false};
  if (linearizer.mode != Linearizer::Mode::Optimistic || surelyWraps(part) ||
      !isBounded(form))
    return false;
  assumed.push_back(part);
  return true;
}

std::optional<Constraints> Domain::constraintsOf(Literal literal,
                                                 Operation *at) {
  auto compare = literal.condition.getDefiningOp<arith::CmpIOp>();
  if (!compare)
    return std::nullopt;
  Predicate predicate = literal.holds
                            ? compare.getPredicate()
                            : arith::invertPredicate(compare.getPredicate());
  Value low = compare.getLhs(), high = compare.getRhs();
  if (llvm::is_contained(
          {Predicate::sgt, Predicate::sge, Predicate::ugt, Predicate::uge},
          predicate)) {
    std::swap(low, high);
    predicate = static_cast<Predicate>(static_cast<int>(predicate) - 2);
  }
  const std::optional<LinearForm> left = formOf(low);
  if (!left)
    return std::nullopt;
  const std::optional<LinearForm> right = formOf(high);
  if (!right) {
    const Limits limits = limitsOf(high);
    if (predicate != Predicate::slt || !isNatural(*left) || !limits.areExact)
      return std::nullopt;
    return llvm::map_to_vector<2>(limits.forms, [&](const LinearForm &limit) {
      return limit - *left + -1;
    });
  }
  // A bound such as LONG_MAX would overflow in the gap between the sides.
  for (const LinearForm &side : {*left, *right}) {
    if (!llvm::isInt<62>(side.base.constantTerm()))
      return std::nullopt;
    if (low.getType().isInteger(64) && !side.base.constant())
      assumed.push_back({{side.base, {}}, 62, true});
  }
  const LinearForm gap = *right - *left;
  if (predicate == Predicate::eq)
    return Constraints{gap, gap * -1};
  if (predicate == Predicate::ne) {
    for (const int sign : {1, -1}) {
      Polyhedron others;
      others.require(constraintsOfLoops(at));
      others.require(gap * -sign + -1);
      if (others.isEmpty())
        return Constraints{gap * sign + -1};
    }
    return std::nullopt;
  }
  const bool isStrict =
      predicate == Predicate::slt || predicate == Predicate::ult;
  Constraints constraints{gap + (isStrict ? -1 : 0)};
  if (predicate == Predicate::slt || predicate == Predicate::sle)
    return constraints;
  if (!takeAsNatural(*right))
    return std::nullopt;
  if (!isNatural(*left))
    constraints.push_back(*left);
  return constraints;
}

Constraints Domain::constraintsOfLoops(Operation *op) {
  Constraints constraints;
  for (const unsigned number :
       llvm::seq<unsigned>(linearizer.counters.size())) {
    const Linearizer::Counter counter = linearizer.counters[number];
    if (!counter.value || !counter.loop->isProperAncestor(op))
      continue;
    const LinearForm own{0, {{number, 1}}};
    constraints.push_back(own);
    for (const LinearForm &limit : limitsOf(counter.count).forms)
      constraints.push_back(limit - own + -1);
    if (const auto whole = linearizer.linearize(counter.count);
        whole && !whole->mayWrap)
      constraints.push_back(whole->form - own + -1);
  }
  return constraints;
}

const Constraints &Domain::constraintsAt(Operation *op) {
  if (const auto found = known.find(op->getBlock()); found != known.end())
    return found->second;
  Constraints constraints = constraintsOfLoops(op);
  for (Operation *part = op; part != scope; part = part->getParentOp()) {
    auto branch = dyn_cast<scf::IfOp>(part->getParentOp());
    SmallVector<Literal> literals;
    if (branch)
      addImplied(
          {branch.getCondition(), part->getBlock() == branch.thenBlock()},
          literals);
    for (const Literal literal : literals)
      if (const auto more = constraintsOf(literal, branch))
        constraints.append(*more);
  }
  return known[op->getBlock()] = std::move(constraints);
}

bool Domain::proves(const LinearForm &form, Operation *at) {
  if (isNatural(form))
    return true;
  Polyhedron others;
  others.require(constraintsAt(at));
  others.require(form * -1 + -1);
  return others.isEmpty();
}

SmallVector<LinearForm, 1> Domain::affineLimitsOf(unsigned counter) {
  if (counter >= secondIteration)
    return llvm::map_to_vector<1>(
        affineLimitsOf(counter - secondIteration),
        [](const LinearForm &limit) { return inSecondIteration(limit); });
  if (const auto range = linearizer.ranges.find(counter);
      range != linearizer.ranges.end())
    return range->second
               ? SmallVector<LinearForm, 1>{LinearForm{range->second, {}}}
               : SmallVector<LinearForm, 1>();
  return llvm::filter_to_vector<1>(
      limitsOf(linearizer.counters[counter].count).forms,
      [&](const LinearForm &limit) { return isBounded(limit); });
}

bool Domain::isBounded(const LinearForm &form) {
  return llvm::all_of(form.strides, [&](const auto &entry) {
    return !affineLimitsOf(entry.first).empty();
  });
}

/// Inner counters have the higher numbers, and their limits have only outer
/// ones. So each in turn can be replaced by the end at which the form is
/// greatest.
Value Domain::greatest(Builder &host, LinearForm form) {
  if (form.strides.empty())
    return linearizer.materialize(host, form.base);
  const auto [counter, stride] = *form.strides.rbegin();
  form.strides.erase(counter);
  const std::optional<std::int64_t> size = stride.constant();
  if (size && *size < 0)
    return greatest(host, form);
  Value best;
  for (const LinearForm &limit : affineLimitsOf(counter)) {
    const Value bound =
        size ? greatest(host, form + (limit + -1) * stride)
             : host.add(greatest(host, form),
                        host.mul(host.max(linearizer.materialize(host, stride),
                                          host.i64(0)),
                                 greatest(host, limit + -1)));
    best = best ? host.min(best, bound) : bound;
  }
  return best;
}

Value Domain::least(Builder &host, const LinearForm &form) {
  const Value negated = greatest(host, form * -1);
  return host.sub(host.i64(0), negated);
}

Value Domain::materialize(Builder &builder, const LinearForm &form,
                          const IRMapping &mapping) const {
  Builder host = Builder::hostOf(scope);
  const std::int64_t constant = form.base.constantTerm();
  Value sum = linearizer.materialize(host, form.base - constant);
  for (const auto &[number, stride] : form.strides)
    sum = builder.add(sum, builder.mul(builder.widen(mapping.lookupOrDefault(
                                           linearizer.counters[number].value)),
                                       linearizer.materialize(host, stride)));
  return builder.add(sum, constant);
}

void Domain::commit(VariantOp variant) {
  Builder host(variant);
  Value holds = host.boolean(true);
  // Bounding one form may add the forms of some limits.
  for (std::size_t next = 0; next < assumed.size(); ++next) {
    const NoWrap part = assumed[next];
    const std::int64_t most = llvm::maxIntN(part.bits + !part.isSigned),
                       lowest = part.isSigned ? -most - 1 : 0;
    if (part.bits < 63)
      holds =
          host.bitAnd(host.compare(Predicate::sle, greatest(host, part.form),
                                   host.i64(most)),
                      holds);
    holds = host.bitAnd(
        host.compare(Predicate::sge, least(host, part.form), host.i64(lowest)),
        holds);
  }
  assume(variant, holds, "its indices do not wrap around");
}

} // namespace tornado
