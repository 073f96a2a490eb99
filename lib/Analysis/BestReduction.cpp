// Recognises minima and maxima that are spelled as comparisons, and the values
// that are assigned along with them.
//
//   if (x > best) { best = x; where = i; }

#include "tornado/Analysis/Reductions.h"

using namespace mlir;

namespace tornado {
namespace {

/// `value = guards && candidate beats incumbent ? taken : kept`
struct Contest {
  Value candidate;
  Value incumbent;
  Value taken;
  Value kept;
  Preference preference;
  SmallVector<Literal> guards;

  bool isDecidedLike(const Contest &other) const {
    return candidate == other.candidate && incumbent == other.incumbent &&
           guards.size() == other.guards.size() &&
           llvm::all_of(guards, [&](Literal guard) {
             return llvm::is_contained(other.guards, guard);
           });
  }
};

class BestMatcher {
public:
  BestMatcher(scf::ForOp loop, unsigned keyPosition, const ForwardSlice &slice)
      : loop(loop), keyPosition(keyPosition), tainted(slice.values) {}

  /// Checks that a companion changes exactly when the key does.
  bool follows(unsigned position) {
    start = loop.getRegionIterArg(position);
    chain = position == keyPosition ? tainted : mergeClosure(start, loop);
    visited.clear();
    return walk(loop.getYieldedValues()[keyPosition],
                loop.getYieldedValues()[position]);
  }

  std::optional<Preference> preference;

private:
  std::optional<Contest> asExtremum(Value value) const {
    Operation *op = value.getDefiningOp();
    const std::optional<Operator> kind = op ? operatorOf(op) : std::nullopt;
    if (!kind || kind < Operator::MinSigned || kind > Operator::MaxUnsigned)
      return std::nullopt;
    const unsigned side = tainted.contains(op->getOperand(0));
    const Value candidate = op->getOperand(side),
                incumbent = op->getOperand(1 - side);
    return Contest{
        candidate,
        incumbent,
        candidate,
        incumbent,
        {kind == Operator::MaxSigned || kind == Operator::MaxUnsigned, false,
         kind >= Operator::MinUnsigned}};
  }

  /// In `x > best && test(i)`, the test may be a choice of its own.
  Value addLaterGuards(Value taken, Value kept,
                       SmallVectorImpl<Literal> &literals) const {
    const std::optional<Choice> choice = asChoice(taken);
    if (!choice || tainted.contains(choice->condition) ||
        (choice->onTrue == kept) == (choice->onFalse == kept))
      return taken;
    const bool side = choice->onFalse == kept;
    addImplied({choice->condition, side}, literals);
    return addLaterGuards(side ? choice->onTrue : choice->onFalse, kept,
                          literals);
  }

  std::optional<Contest> asContest(Value value, const ValueSet &own) const {
    const std::optional<Choice> choice = asChoice(value);
    if (!choice)
      return asExtremum(value);
    for (const bool side : {true, false}) {
      Value taken = side ? choice->onTrue : choice->onFalse;
      const Value kept = side ? choice->onFalse : choice->onTrue;
      SmallVector<Literal> literals;
      addImplied({choice->condition, side}, literals);
      if (tainted.contains(choice->condition))
        taken = addLaterGuards(taken, kept, literals);
      auto *const guards = llvm::partition(literals, [&](Literal literal) {
        return tainted.contains(literal.condition);
      });
      std::optional<Contest> contest;
      if (guards == literals.begin() && own.contains(taken))
        contest = asContest(taken, own);
      else if (guards == literals.begin() + 1 && !own.contains(taken))
        contest = compared(literals.front(), taken, kept);
      if (!contest || contest->kept != kept)
        continue;
      contest->guards.append(guards, literals.end());
      return contest;
    }
    return std::nullopt;
  }

  std::optional<Contest> compared(Literal literal, Value taken,
                                  Value kept) const {
    Operation *test = literal.condition.getDefiningOp();
    if (!isa_and_nonnull<arith::CmpIOp, arith::CmpFOp>(test))
      return std::nullopt;
    const unsigned side = tainted.contains(test->getOperand(0));
    const std::optional<Preference> found =
        preferenceOf(literal, test->getOperand(side));
    if (!found)
      return std::nullopt;
    return Contest{test->getOperand(side), test->getOperand(1 - side), taken,
                   kept, *found};
  }

  bool walk(Value key, Value companion) {
    if (!visited.insert({key, companion}).second)
      return true;
    if (key == loop.getRegionIterArg(keyPosition))
      return companion == start;
    if (isUndefined(key))
      return isUndefined(companion);
    if (!tainted.contains(key))
      return false;

    const std::optional<Contest> own = asContest(key, tainted),
                                 other = asContest(companion, chain);
    if (own && other && own->isDecidedLike(*other)) {
      // Equal integers are the same value, so only companions see their ties.
      Preference tieless = own->preference;
      if (key.getType().isInteger())
        tieless.orEqual = other->preference.orEqual;
      if (own->taken != own->candidate || own->kept != own->incumbent ||
          tainted.contains(own->candidate) || tainted.contains(other->taken) ||
          tieless != other->preference || (preference && preference != tieless))
        return false;
      preference = tieless;
      return walk(own->kept, other->kept);
    }
    const auto keys = mergedFrom(key), companions = mergedFrom(companion);
    if (keys.empty() || keys.size() != companions.size() ||
        deciderOf(key) != deciderOf(companion) ||
        tainted.contains(deciderOf(key)))
      return false;
    return llvm::all_of_zip(keys, companions,
                            [&](Value a, Value b) { return walk(a, b); });
  }

  static Value deciderOf(Value merge) {
    if (const std::optional<Choice> choice = asChoice(merge))
      return choice->condition;
    Operation *owner = merge.getDefiningOp();
    owner = owner ? owner : merge.getParentRegion()->getParentOp();
    return controlOf(owner);
  }

  scf::ForOp loop;
  unsigned keyPosition;
  const ValueSet &tainted;
  Value start;
  ValueSet chain;
  DenseSet<std::pair<Value, Value>> visited;
};

} // namespace

std::optional<Preference> preferenceOf(Literal comparison, Value candidate) {
  Operation *test = comparison.condition.getDefiningOp();
  StringRef name;
  if (auto integers = dyn_cast_or_null<arith::CmpIOp>(test))
    name = stringifyEnum(integers.getPredicate());
  else if (auto reals = dyn_cast_or_null<arith::CmpFOp>(test))
    name = stringifyEnum(reals.getPredicate());
  // The ordering predicates are named [sou][gl][te].
  if (name.size() != 3 || (name[1] != 'g' && name[1] != 'l') ||
      !llvm::is_contained(test->getOperands(), candidate))
    return std::nullopt;
  const bool inverted = !comparison.holds;
  return Preference{((name[1] == 'g') != (test->getOperand(0) != candidate)) !=
                        inverted,
                    (name[2] == 'e') != inverted,
                    (name[0] == 'u') != (inverted && isa<arith::CmpFOp>(test))};
}

std::optional<Preference> matchBest(scf::ForOp loop,
                                    ArrayRef<unsigned> positions,
                                    const ForwardSlice &slice) {
  BestMatcher matcher(loop, positions.front(), slice);
  for (const unsigned position :
       positions.size() == 1 ? positions : positions.drop_front())
    if (!matcher.follows(position))
      return std::nullopt;
  return matcher.preference;
}

} // namespace tornado
