#include "tornado/Analysis/Orders.h"

#include <numeric>

using namespace mlir;

namespace tornado {
namespace {

constexpr std::size_t maxKeys = 3, maxGuards = 5;

/// Whether its results follow from its operands alone.
bool isFunction(Operation *op) {
  auto load = dyn_cast_or_null<LoadOp>(op);
  return load ? load.getBuffer().getDefiningOp<RootOp>() &&
                    llvm::all_of(load.getBuffer().getUsers(),
                                 llvm::IsaPred<LoadOp>)
              : op && op->getNumRegions() == 0 && isMemoryEffectFree(op);
}

bool areAlike(Value a, Value b, function_ref<bool(Value, Value)> operands) {
  Operation *p = a.getDefiningOp(), *q = b.getDefiningOp();
  return isFunction(p) && q && p->getName() == q->getName() &&
         a.getType() == b.getType() &&
         p->getAttrDictionary() == q->getAttrDictionary() &&
         llvm::all_of_zip(p->getOperands(), q->getOperands(), operands);
}

bool areSame(Value a, Value b) { return a == b || areAlike(a, b, areSame); }

std::size_t numberIn(SmallVectorImpl<Value> &known, Value value) {
  const std::size_t number =
      llvm::find_if(known, [&](Value other) { return areSame(other, value); }) -
      known.begin();
  if (number == known.size())
    known.push_back(value);
  return number;
}

class OrderMatcher {
public:
  OrderMatcher(scf::ForOp loop, unsigned position) : loop(loop) {
    gather(position);
  }

  std::optional<BestByOrder> run() {
    if (hasEffects ||
        !llvm::all_of(order.positions,
                      [&](unsigned position) {
                        return explore(loop.getYieldedValues()[position],
                                       /*isTest=*/false);
                      }) ||
        keys.empty() || keys.size() > maxKeys || guards.size() > maxGuards ||
        vacancies.size() > 1)
      return std::nullopt;
    listCases();
    for (const unsigned witness : llvm::seq<unsigned>(order.positions.size()))
      if (findRanking(witness))
        return order;
    return std::nullopt;
  }

private:
  /// One way for the tests to fall, and what the carried values then become.
  struct Case {
    unsigned guards = 0;
    bool vacancy = false;
    /// The sign of each of the candidate's keys less the incumbent's.
    SmallVector<int, maxKeys> signs = {};
    SmallVector<Value> next = {};
  };

  struct Comparison {
    std::size_t key;
    Value candidate;
  };

  Value carried(unsigned member) {
    return loop.getRegionIterArg(order.positions[member]);
  }

  /// Takes in the carried values that steer, or are steered by, those so far.
  void gather(unsigned first) {
    SmallVector<ForwardSlice> slices;
    for (const Value each : loop.getRegionIterArgs())
      slices.emplace_back(each, loop);
    auto steers = [&](unsigned a, unsigned b) {
      return slices[a].values.contains(loop.getYieldedValues()[b]);
    };
    order.positions = {first};
    for (std::size_t next = 0; next < order.positions.size(); ++next) {
      const unsigned own = order.positions[next];
      tainted.insert_range(slices[own].values);
      hasEffects |= llvm::any_of(slices[own].operations, hasOwnEffect);
      for (const unsigned other : llvm::seq<unsigned>(slices.size()))
        if (!llvm::is_contained(order.positions, other) &&
            (steers(own, other) || steers(other, own)))
          order.positions.push_back(other);
    }
  }

  bool isCarried(Value value) {
    return llvm::is_contained(loop.getRegionIterArgs(), value);
  }

  /// Whether they are one function, of the carried values and of their
  /// candidates.
  bool correspond(Value incumbent, Value candidate) {
    if (isCarried(incumbent))
      return areSame(candidates.try_emplace(incumbent, candidate).first->second,
                     candidate);
    if (!tainted.contains(incumbent))
      return isInvariant(incumbent, loop) && areSame(incumbent, candidate);
    return areAlike(incumbent, candidate,
                    [&](Value a, Value b) { return correspond(a, b); });
  }

  bool noteComparison(Operation *op, std::optional<bool> isUnsigned) {
    const unsigned side = tainted.contains(op->getOperand(0));
    const Value candidate = op->getOperand(side),
                incumbent = op->getOperand(1 - side);
    if (tainted.contains(candidate) || !correspond(incumbent, candidate))
      return false;
    const std::size_t key = numberIn(keys, incumbent);
    comparisons[op] = {key, candidate};
    if (!candidate.getType().isInteger())
      order.floatTests.push_back(op);
    return !isUnsigned || !candidate.getType().isInteger() ||
           signedness.try_emplace(key, *isUnsigned).first->second ==
               *isUnsigned;
  }

  bool isAboutIncumbent(Value value) {
    return isCarried(value) || isInvariant(value, loop) ||
           (isFunction(value.getDefiningOp()) &&
            llvm::all_of(
                value.getDefiningOp()->getOperands(),
                [&](Value operand) { return isAboutIncumbent(operand); }));
  }

  static std::optional<Operator> asExtremum(Operation *op) {
    const std::optional<Operator> kind = op ? operatorOf(op) : std::nullopt;
    return kind >= Operator::MinSigned && kind <= Operator::MaxUnsigned
               ? kind
               : std::nullopt;
  }

  /// Finds the tests, and fails at anything that `test` or `resolve` cannot
  /// follow.
  bool explore(Value value, bool isTest) {
    if (!explored.insert({value, isTest}).second || constantOf(value))
      return true;
    Operation *op = value.getDefiningOp();
    if (!tainted.contains(value)) {
      if (isTest)
        guardNumbers[value] = numberIn(guards, value);
      return true;
    }
    if (const std::optional<Choice> choice = asChoice(value))
      return explore(choice->condition, true) &&
             explore(choice->onTrue, isTest) &&
             explore(choice->onFalse, isTest);
    if (!isTest) {
      const std::optional<Operator> kind = asExtremum(op);
      return isCarried(value) ||
             (kind &&
              llvm::any_of(op->getOperands(),
                           [&](Value one) { return isCarried(one); }) &&
              noteComparison(op, kind >= Operator::MinUnsigned));
    }
    if (isa_and_nonnull<arith::AndIOp, arith::OrIOp, arith::XOrIOp>(op))
      return explore(op->getOperand(0), true) &&
             explore(op->getOperand(1), true);
    if (isAboutIncumbent(value))
      return numberIn(vacancies, value) == 0;
    if (!isa_and_nonnull<arith::CmpIOp, arith::CmpFOp>(op))
      return false;
    const auto preference = preferenceOf({value, true}, op->getOperand(0));
    return noteComparison(op, preference ? std::optional(preference->isUnsigned)
                                         : std::nullopt);
  }

  static bool compare(Value test, Value candidate, int sign) {
    if (const auto preference = preferenceOf({test, true}, candidate))
      return sign == 0 ? preference->orEqual
                       : preference->greater == (sign > 0);
    if (auto reals = test.getDefiningOp<arith::CmpFOp>())
      return arith::applyCmpPredicate(reals.getPredicate(),
                                      APFloat(double(sign)), APFloat(0.0));
    return (sign == 0) == (test.getDefiningOp<arith::CmpIOp>().getPredicate() ==
                           arith::CmpIPredicate::eq);
  }

  bool test(Value value, const Case &one) {
    if (const auto constant = constantOf(value))
      return *constant;
    if (!tainted.contains(value))
      return one.guards >> guardNumbers.at(value) & 1;
    if (const std::optional<Choice> choice = asChoice(value))
      return test(
          test(choice->condition, one) ? choice->onTrue : choice->onFalse, one);
    Operation *op = value.getDefiningOp();
    if (const auto found = comparisons.find(op); found != comparisons.end())
      return compare(value, found->second.candidate,
                     one.signs[found->second.key]);
    if (!isa_and_nonnull<arith::AndIOp, arith::OrIOp, arith::XOrIOp>(op))
      return one.vacancy;
    const bool a = test(op->getOperand(0), one),
               b = test(op->getOperand(1), one);
    return isa<arith::AndIOp>(op)  ? a && b
           : isa<arith::OrIOp>(op) ? a || b
                                   : a != b;
  }

  Value resolve(Value value, const Case &one) {
    if (!tainted.contains(value) || isCarried(value))
      return value;
    if (const std::optional<Choice> choice = asChoice(value))
      return resolve(
          test(choice->condition, one) ? choice->onTrue : choice->onFalse, one);
    const auto [key, candidate] = comparisons.at(value.getDefiningOp());
    const std::optional<Operator> kind = asExtremum(value.getDefiningOp());
    const bool isMax =
        kind == Operator::MaxSigned || kind == Operator::MaxUnsigned;
    return one.signs[key] == (isMax ? 1 : -1) ? candidate : keys[key];
  }

  void listCases() {
    unsigned count = 1U << (guards.size() + vacancies.size());
    for (std::size_t key = 0; key < keys.size(); ++key)
      count *= 3;
    for (unsigned number = 0; number < count; ++number) {
      Case &one = cases.emplace_back();
      unsigned rest = number;
      for (std::size_t key = 0; key < keys.size(); ++key, rest /= 3)
        one.signs.push_back(static_cast<int>(rest % 3) - 1);
      one.guards = rest >> vacancies.size();
      one.vacancy = rest & vacancies.size();
      for (const unsigned position : order.positions)
        one.next.push_back(resolve(loop.getYieldedValues()[position], one));
    }
  }

  /// Whether it makes no difference that a member is assigned.
  bool isIndifferent(unsigned member, const Case &one, bool isVacant) {
    const Value old = carried(member);
    if (const auto *key = llvm::find(keys, old); key != keys.end())
      return old.getType().isInteger() && one.signs[key - keys.begin()] == 0 &&
             !isVacant;
    if (vacancies.empty() || isVacant)
      return false;
    auto narrowed = vacancies[0].getDefiningOp<arith::TruncIOp>();
    const std::optional<std::int64_t> flag = constantOf(one.next[member]);
    return (narrowed ? narrowed.getIn() : vacancies[0]) == old && flag &&
           (*flag & 1) == one.vacancy;
  }

  /// Under any guards, either nothing wins or all that `wins` says. What is
  /// then assigned may not depend on the incumbent.
  bool fits(unsigned witness, bool vacantIf,
            function_ref<bool(const Case &)> wins) {
    auto isTaken = [&](const Case &one, unsigned member) {
      return one.next[member] != carried(member);
    };
    DenseSet<unsigned> open;
    for (const Case &one : cases)
      if (isTaken(one, witness))
        open.insert(one.guards);
    DenseMap<std::pair<unsigned, unsigned>, Value> assigned;
    for (const Case &one : cases) {
      const bool isVacant = !vacancies.empty() && one.vacancy == vacantIf,
                 takes = open.contains(one.guards) && (isVacant || wins(one));
      for (const unsigned member : llvm::seq<unsigned>(one.next.size())) {
        const Value next = one.next[member],
                    candidate = candidates.lookup(carried(member));
        if (isTaken(one, member) != takes &&
            (member == witness || !isIndifferent(member, one, isVacant)))
          return false;
        if (isTaken(one, member) &&
            (tainted.contains(next) ||
             !areSame(assigned
                          .try_emplace({one.guards, member},
                                       candidate ? candidate : next)
                          .first->second,
                      next)))
          return false;
      }
    }
    return true;
  }

  bool findRanking(unsigned witness) {
    if (llvm::any_of(mergeClosure(carried(witness), loop), [](Value value) {
          return llvm::any_of(value.getUsers(), [](Operation *user) {
            return asExtremum(user).has_value();
          });
        }))
      return false;
    SmallVector<unsigned> ranks(keys.size());
    std::iota(ranks.begin(), ranks.end(), 0);
    do {
      for (unsigned choices = 0; choices < 4U << keys.size(); ++choices) {
        const bool takesTies = choices & 1, vacantIf = choices & 2;
        auto isGreater = [&](unsigned key) -> bool {
          return choices >> (2 + key) & 1;
        };
        if (!fits(witness, vacantIf, [&](const Case &one) {
              const auto *key = llvm::find_if(
                  ranks, [&](unsigned each) { return one.signs[each]; });
              return key == ranks.end()
                         ? takesTies
                         : isGreater(*key) == (one.signs[*key] > 0);
            }))
          continue;
        order.witness = order.positions[witness];
        for (const unsigned key : ranks)
          order.keys.push_back(
              {keys[key],
               {isGreater(key), takesTies && key == ranks.back(),
                signedness.lookup(key)}});
        if (!vacancies.empty())
          order.isVacant = {vacancies[0], vacantIf};
        return true;
      }
    } while (std::ranges::next_permutation(ranks).found);
    return false;
  }

  scf::ForOp loop;
  BestByOrder order;
  DenseSet<Value> tainted;
  bool hasEffects = false;
  DenseSet<std::pair<Value, unsigned>> explored;
  /// The three kinds of test: of a candidate against the incumbent, of the
  /// candidate alone, and of the incumbent alone.
  SmallVector<Value> keys, guards, vacancies;
  DenseMap<Operation *, Comparison> comparisons;
  DenseMap<Value, std::size_t> guardNumbers;
  DenseMap<std::size_t, bool> signedness;
  /// By carried value.
  DenseMap<Value, Value> candidates;
  std::vector<Case> cases;
};

} // namespace

std::optional<BestByOrder> matchOrder(scf::ForOp loop, unsigned position) {
  return OrderMatcher(loop, position).run();
}

} // namespace tornado
