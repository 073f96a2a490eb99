#include "tornado/Analysis/Intervals.h"

#include "tornado/Analysis/Flow.h"

using namespace mlir;

namespace tornado {
namespace {

class RangeFinder {
public:
  explicit RangeFinder(Operation *at) {
    for (; at->getParentOp(); at = at->getParentOp())
      if (auto branch = dyn_cast<scf::IfOp>(at->getParentOp()))
        addImplied(
            {branch.getCondition(), at->getBlock() == branch.thenBlock()},
            guards);
  }

  ConstantIntRanges of(Value value, unsigned depth = 8) const {
    const unsigned bits = value.getType().getIntOrFloatBitWidth();
    ConstantIntRanges range = ConstantIntRanges::maxRange(bits);
    auto op = value.getDefiningOp<InferIntRangeInterface>();
    if (depth == 0)
      return range;
    if (op && llvm::all_of(op->getOperandTypes(), llvm::IsaPred<IntegerType>))
      op.inferResultRanges(
          llvm::map_to_vector(
              op->getOperands(),
              [&](Value operand) { return of(operand, depth - 1); }),
          [&](Value, const ConstantIntRanges &found) { range = found; });
    else if (scf::ForOp loop = scf::getForInductionVarOwner(value);
             loop && countOf(loop))
      range = between(APInt::getZero(bits),
                      llvm::APIntOps::smax(of(countOf(loop), depth - 1).smax(),
                                           APInt(bits, 1)) -
                          1);
    else if (isa<BlockArgument>(value) && !mergedFrom(value).empty())
      range = ofMonotone(value, depth);
    for (const Literal guard : guards)
      range = narrow(range, value, guard);
    return range;
  }

private:
  static ConstantIntRanges between(const APInt &least, const APInt &most) {
    return least.sle(most) ? ConstantIntRanges::fromSigned(least, most)
                           : ConstantIntRanges::maxRange(least.getBitWidth());
  }

  /// It never passes its first value, on the side that it moves away from.
  ConstantIntRanges ofMonotone(Value carried, unsigned depth) const {
    ConstantIntRanges any =
        ConstantIntRanges::maxRange(carried.getType().getIntOrFloatBitWidth());
    const SmallVector<Value, 2> ends = mergedFrom(carried);
    if (ends.size() != 2)
      return any;
    bool rises = false, falls = false;
    ValueSet sources;
    sources.insert(ends[1]);
    for (std::size_t next = 0; next < sources.size(); ++next) {
      const Value source = sources[next];
      auto step = source.getDefiningOp<arith::AddIOp>();
      if (step && step.hasNoSignedWrap() && step.getLhs() == carried &&
          constantOf(step.getRhs()))
        (constantOf(step.getRhs()) > 0 ? rises : falls) = true;
      else if (source != carried && !mergedFrom(source).empty())
        sources.insert_range(mergedFrom(source));
      else if (source != carried && !isUndefined(source))
        return any;
    }
    const ConstantIntRanges first = of(ends[0], depth - 1);
    return between(falls ? any.smin() : first.smin(),
                   rises ? any.smax() : first.smax());
  }

  static ConstantIntRanges narrow(const ConstantIntRanges &range, Value value,
                                  Literal guard) {
    using enum arith::CmpIPredicate;
    auto test = guard.condition.getDefiningOp<arith::CmpIOp>();
    APInt limit;
    if (!test || test.getLhs() != value ||
        !matchPattern(test.getRhs(), m_ConstantInt(&limit)))
      return range;
    const auto relation = guard.holds
                              ? test.getPredicate()
                              : arith::invertPredicate(test.getPredicate());
    if (relation == sgt || relation == sge)
      return between(
          llvm::APIntOps::smax(range.smin(), limit + (relation == sgt)),
          range.smax());
    if (relation == slt || relation == sle)
      return between(
          range.smin(),
          llvm::APIntOps::smin(range.smax(), limit - (relation == slt)));
    return range;
  }

  SmallVector<Literal> guards;
};

} // namespace

ConstantIntRanges rangeAt(Value value, Operation *at) {
  return RangeFinder(at).of(value);
}

} // namespace tornado
