// Recognises `all = all && c` and `any = any || c`, however they are spelled,
// by what they do: a flag that stays false once false is a conjunction.

#include "tornado/Analysis/Reductions.h"

using namespace mlir;

namespace tornado {
namespace {

/// Constant propagation under the assumption that one value is known. It is
/// optimistic, so that a constant survives a trip around an inner loop.
class Propagation {
public:
  Propagation(Value source, unsigned constant, const ForwardSlice &slice)
      : slice(slice) {
    known[source] = {true,
                     APInt(source.getType().getIntOrFloatBitWidth(), constant)};
    for (bool changed = true; std::exchange(changed, false);)
      for (const Value value : llvm::drop_begin(slice.values)) {
        const Fact fact = meet(of(value), compute(value));
        changed |= fact != of(value);
        known[value] = fact;
      }
  }

  std::optional<APInt> constantAt(Value value) const {
    return of(value).constant;
  }

private:
  struct Fact {
    bool isReached = false;
    /// Empty once it is seen to vary.
    std::optional<APInt> constant = std::nullopt;
    bool operator==(const Fact &) const = default;
  };

  static Fact meet(const Fact &a, const Fact &b) {
    if (!a.isReached || !b.isReached)
      return a.isReached ? a : b;
    return a == b ? a : Fact{true};
  }

  Fact of(Value value) const {
    if (APInt constant; matchPattern(value, m_ConstantInt(&constant)))
      return {true, constant};
    if (slice.values.contains(value) || isUndefined(value))
      return known.lookup(value);
    const std::optional<Choice> choice = asChoice(value);
    return choice ? meet(of(choice->onTrue), of(choice->onFalse)) : Fact{true};
  }

  Fact compute(Value value) const {
    if (const std::optional<Choice> choice = asChoice(value)) {
      const Fact condition = of(choice->condition);
      if (!condition.isReached)
        return {};
      if (condition.constant)
        return of(condition.constant->isOne() ? choice->onTrue
                                              : choice->onFalse);
    }
    Fact merged;
    for (const Value source : mergedFrom(value))
      merged = meet(merged, of(source));
    Operation *op = value.getDefiningOp();
    if (!mergedFrom(value).empty() || !op)
      return merged;
    const Fact a = of(op->getOperand(0)), b = of(op->getOperands().back());
    if (!a.isReached || !b.isReached)
      return {};
    return {true, value.getType().isInteger() ? fold(op, a.constant, b.constant)
                                              : std::nullopt};
  }

  static std::optional<APInt> fold(Operation *op, const std::optional<APInt> &a,
                                   const std::optional<APInt> &b) {
    const unsigned bits = op->getResult(0).getType().getIntOrFloatBitWidth();
    for (const std::optional<APInt> &side : {a, b})
      if (side && ((isa<arith::AndIOp>(op) && side->isZero()) ||
                   (isa<arith::OrIOp>(op) && side->isOne())))
        return side;
    if (!a || !b)
      return std::nullopt;
    if (isa<arith::ExtUIOp, arith::TruncIOp>(op))
      return a->zextOrTrunc(bits);
    if (auto compare = dyn_cast<arith::CmpIOp>(op))
      return APInt(1, arith::applyCmpPredicate(compare.getPredicate(), *a, *b));
    if (isa<arith::AndIOp, arith::OrIOp>(op))
      return isa<arith::AndIOp>(op) ? *a & *b : *a | *b;
    return isa<arith::XOrIOp>(op) ? std::optional(*a ^ *b) : std::nullopt;
  }

  const ForwardSlice &slice;
  DenseMap<Value, Fact> known;
};

bool isBoolean(Value value, DenseSet<Value> &assumed) {
  if (value.getType().isInteger(1) || isUndefined(value) ||
      !assumed.insert(value).second)
    return true;
  if (const auto constant = constantOf(value))
    return *constant == 0 || *constant == 1;
  SmallVector<Value, 2> sources = mergedFrom(value);
  Operation *op = value.getDefiningOp();
  if (isa_and_nonnull<arith::AndIOp, arith::MinUIOp>(op) &&
      constantOf(op->getOperand(1)) == 1)
    return true;
  // LLVM spells `x < 0` as a shift of the sign bit.
  if (isa_and_nonnull<arith::ShRUIOp>(op))
    return constantOf(op->getOperand(1)) ==
           value.getType().getIntOrFloatBitWidth() - 1;
  if (isa_and_nonnull<arith::ExtUIOp, arith::TruncIOp, arith::AndIOp,
                      arith::OrIOp, arith::XOrIOp>(op))
    sources = op->getOperands();
  return !sources.empty() && llvm::all_of(sources, [&](Value source) {
    return isBoolean(source, assumed);
  });
}

bool isFlag(Value carried, Value next, const ForwardSlice &slice) {
  DenseSet<Value> assumed{carried};
  // Propagation takes `1 | x` to be 1.
  return carried.getType().isInteger() && isBoolean(next, assumed) &&
         llvm::all_of(slice.operations, [&](Operation *op) {
           return !isa<arith::OrIOp>(op) ||
                  !slice.values.contains(op->getResult(0)) ||
                  isBoolean(op->getResult(0), assumed);
         });
}

/// What a flag becomes, if that is known from its being `start`.
std::optional<std::uint64_t> outcome(Value carried, unsigned start, Value next,
                                     const ForwardSlice &slice) {
  const auto result = Propagation(carried, start, slice).constantAt(next);
  return result ? std::optional(result->getZExtValue()) : std::nullopt;
}

} // namespace

std::optional<Operator> matchLogical(Value carried, Value next,
                                     const ForwardSlice &slice) {
  if (!isFlag(carried, next, slice))
    return std::nullopt;
  for (const unsigned absorbing : {0, 1})
    if (outcome(carried, absorbing, next, slice) == absorbing)
      return absorbing ? Operator::Or : Operator::And;
  return std::nullopt;
}

bool isToggled(Value carried, Value next, const ForwardSlice &slice) {
  return isFlag(carried, next, slice) &&
         outcome(carried, 0, next, slice) == 1 &&
         outcome(carried, 1, next, slice) == 0;
}

} // namespace tornado
