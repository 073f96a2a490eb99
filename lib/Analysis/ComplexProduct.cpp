// Recognises a running product of complex numbers, in its two parts.
//
//   re' = re * c - im * d;  im' = re * d + im * c

#include "tornado/Analysis/Reductions.h"

using namespace mlir;

namespace tornado {
namespace {

class ComplexMatcher {
public:
  ComplexMatcher(scf::ForOp loop, Value real, Value imaginary)
      : multiples{{real, imaginary}} {
    for (const Value part : {real, imaginary})
      running.insert_range(ForwardSlice(part, loop).values);
  }

  /// Whether these are the parts of the carried number times another.
  bool isMultiple(Value real, Value imaginary) {
    if ((isUndefined(real) && isUndefined(imaginary)) ||
        !multiples.insert({real, imaginary}).second)
      return true;
    const bool holds = mergedFrom(real).empty()
                           ? isProduct(real, imaginary)
                           : isMergeOfMultiples(real, imaginary);
    if (!holds)
      multiples.erase({real, imaginary});
    return holds;
  }

private:
  struct Term {
    bool isNegated;
    Value part, factor;
  };

  /// C computes a product again if both parts come out as NaN.
  static bool meansNan(Literal literal) {
    SmallVector<Literal> implied;
    addImplied(literal, implied);
    return llvm::any_of(implied, [](Literal each) {
      auto test = each.condition.getDefiningOp<arith::CmpFOp>();
      return test &&
             test.getPredicate() == (each.holds ? arith::CmpFPredicate::UNO
                                                : arith::CmpFPredicate::ORD);
    });
  }

  bool isMergeOfMultiples(Value real, Value imaginary) {
    const std::optional<Choice> first = asChoice(real),
                                second = asChoice(imaginary);
    if (!first) {
      if (real.getParentRegion() != imaginary.getParentRegion() ||
          real.getDefiningOp() != imaginary.getDefiningOp() ||
          running.contains(controlOf(
              real.getDefiningOp() ? real.getDefiningOp()
                                   : real.getParentRegion()->getParentOp())))
        return false;
      return llvm::equal(mergedFrom(real), mergedFrom(imaginary),
                         [&](Value a, Value b) { return isMultiple(a, b); });
    }
    if (!second || first->condition != second->condition)
      return false;
    if (!running.contains(first->condition))
      return isMultiple(first->onTrue, second->onTrue) &&
             isMultiple(first->onFalse, second->onFalse);
    if (meansNan({first->condition, true}) && running.contains(first->onTrue))
      return isMultiple(first->onFalse, second->onFalse);
    return meansNan({first->condition, false}) &&
           running.contains(first->onFalse) &&
           isMultiple(first->onTrue, second->onTrue);
  }

  static Value withoutSign(Value value, bool &isNegated) {
    while (auto negation = value.getDefiningOp<arith::NegFOp>()) {
      isNegated = !isNegated;
      value = negation.getOperand();
    }
    return value;
  }

  bool expand(Value value, bool isNegated, SmallVectorImpl<Term> &terms) const {
    Operation *op = withoutSign(value, isNegated).getDefiningOp();
    if (isa_and_nonnull<arith::AddFOp, arith::SubFOp>(op))
      return terms.size() < 2 && expand(op->getOperand(0), isNegated, terms) &&
             expand(op->getOperand(1), isNegated != isa<arith::SubFOp>(op),
                    terms);
    if (!isa_and_nonnull<arith::MulFOp>(op))
      return false;
    Value part = withoutSign(op->getOperand(0), isNegated),
          factor = withoutSign(op->getOperand(1), isNegated);
    if (running.contains(factor))
      std::swap(part, factor);
    terms.push_back({isNegated, part, factor});
    return !running.contains(factor);
  }

  /// Whether the terms are equal, or opposite, but for their running parts.
  static bool match(const Term &a, const Term &b, bool areOpposite) {
    const bool signsDiffer = (a.isNegated != b.isNegated) != areOpposite;
    if (a.factor == b.factor)
      return !signsDiffer;
    APFloat first(0.0), second(0.0);
    return matchPattern(a.factor, m_ConstantFloat(&first)) &&
           matchPattern(b.factor, m_ConstantFloat(&second)) &&
           first == (signsDiffer ? -second : second);
  }

  bool isProduct(Value real, Value imaginary) {
    SmallVector<Term, 2> x, y;
    if (!expand(real, false, x) || !expand(imaginary, false, y) ||
        x.size() != y.size() || x.size() > 2)
      return false;
    if (x.size() == 1)
      return match(x[0], y[0], false) && isMultiple(x[0].part, y[0].part);
    // With x = a * c - b * d, y must be a * d + b * c.
    if (y[0].part != x[0].part)
      std::swap(y[0], y[1]);
    if (y[0].part != x[0].part || y[1].part != x[1].part)
      return false;
    return llvm::any_of(llvm::seq(2), [&](int a) {
      const int b = 1 - a;
      return match(x[a], y[b], false) && match(x[b], y[a], true) &&
             isMultiple(x[a].part, x[b].part);
    });
  }

  DenseSet<std::pair<Value, Value>> multiples;
  DenseSet<Value> running;
};

} // namespace

bool isComplexProduct(scf::ForOp loop, ArrayRef<unsigned> positions) {
  const Value real = loop.getRegionIterArg(positions[0]),
              imaginary = loop.getRegionIterArg(positions[1]);
  return real.getType() == imaginary.getType() &&
         (real.getType().isF32() || real.getType().isF64()) &&
         ComplexMatcher(loop, real, imaginary)
             .isMultiple(loop.getYieldedValues()[positions[0]],
                         loop.getYieldedValues()[positions[1]]);
}

} // namespace tornado
