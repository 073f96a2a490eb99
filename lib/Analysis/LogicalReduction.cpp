// Recognises `all = all && c` and `any = any || c`, however they are spelled,
// by what they do: a flag that stays false once false is a conjunction.

#include "tornado/Analysis/Reductions.h"

using namespace mlir;

namespace tornado {
namespace {

/// Constant propagation under the assumption that one value is known.
class Propagation {
public:
  Propagation(Value source, unsigned constant, const ForwardSlice &slice)
      : slice(slice) {
    known[source] = APInt(source.getType().getIntOrFloatBitWidth(), constant);
  }

  std::optional<APInt> evaluate(Value value) {
    if (const auto found = known.find(value); found != known.end())
      return found->second;
    if (APInt constant; matchPattern(value, m_ConstantInt(&constant)))
      return constant;
    if (!slice.values.contains(value) || !value.getType().isInteger())
      return std::nullopt;
    known[value] = std::nullopt;
    const std::optional<APInt> result = mergedFrom(value).empty()
                                            ? compute(value.getDefiningOp())
                                            : merge(value);
    return known[value] = result;
  }

private:
  std::optional<APInt> merge(Value value) {
    if (const std::optional<Choice> choice = asChoice(value))
      if (const std::optional<APInt> condition = evaluate(choice->condition))
        return evaluate(condition->isOne() ? choice->onTrue : choice->onFalse);
    std::optional<APInt> common;
    for (const Value source : mergedFrom(value)) {
      if (source.getDefiningOp<UndefinedOp>())
        continue;
      const std::optional<APInt> found = evaluate(source);
      if (!found || (common && common != found)) {
        refuted |= common && isa<BlockArgument>(value);
        return std::nullopt;
      }
      // A loop's own value is assumed to keep its start, until shown otherwise.
      known[value] = common = found;
    }
    return common;
  }

  std::optional<APInt> compute(Operation *op) {
    if (!op || op->getNumOperands() == 0)
      return std::nullopt;
    const unsigned bits = op->getResult(0).getType().getIntOrFloatBitWidth();
    const std::optional<APInt> a = evaluate(op->getOperand(0));
    if (isa<arith::ExtUIOp, arith::TruncIOp>(op))
      return a ? std::optional(a->zextOrTrunc(bits)) : std::nullopt;
    const std::optional<APInt> b = evaluate(op->getOperands().back());
    for (const std::optional<APInt> &side : {a, b})
      if (side && ((isa<arith::AndIOp>(op) && side->isZero()) ||
                   (isa<arith::OrIOp>(op) && side->isOne())))
        return side;
    if (!a || !b)
      return std::nullopt;
    if (auto compare = dyn_cast<arith::CmpIOp>(op))
      return APInt(1, arith::applyCmpPredicate(compare.getPredicate(), *a, *b));
    if (isa<arith::AndIOp, arith::OrIOp>(op))
      return isa<arith::AndIOp>(op) ? *a & *b : *a | *b;
    return isa<arith::XOrIOp>(op) ? std::optional(*a ^ *b) : std::nullopt;
  }

  const ForwardSlice &slice;
  DenseMap<Value, std::optional<APInt>> known;

public:
  bool refuted = false;
};

bool isBoolean(Value value, DenseSet<Value> &assumed) {
  if (value.getType().isInteger(1) || value.getDefiningOp<UndefinedOp>() ||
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

} // namespace

std::optional<Operator> matchLogical(scf::ForOp loop, unsigned position,
                                     const ForwardSlice &slice) {
  const Value carried = loop.getRegionIterArg(position);
  const Value next = loop.getYieldedValues()[position];
  DenseSet<Value> assumed{carried};
  if (!carried.getType().isInteger() || !isBoolean(next, assumed))
    return std::nullopt;
  // Propagation takes `1 | x` to be 1.
  for (Operation *op : slice.operations)
    if (isa<arith::OrIOp>(op) && !isBoolean(op->getResult(0), assumed))
      return std::nullopt;
  for (const unsigned absorbing : {0, 1}) {
    Propagation propagation(carried, absorbing, slice);
    const std::optional<APInt> result = propagation.evaluate(next);
    if (result && *result == absorbing && !propagation.refuted)
      return absorbing ? Operator::Or : Operator::And;
  }
  return std::nullopt;
}

} // namespace tornado
