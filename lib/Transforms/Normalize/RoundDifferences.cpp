// Keeps a product from being fused with a subtraction, since then it would not
// cancel an equal product that has been rounded. The other may have been
// computed anywhere, so only a term of a running sum is left to be fused.
//
//   a * a - b * b   ==>   rounded(a * a) - rounded(b * b)

#include "tornado/Analysis/Flow.h"
#include "tornado/Analysis/LinearForm.h"
#include "tornado/Transforms/Passes.h"

using namespace mlir;

namespace tornado {
#define GEN_PASS_DEF_ROUNDDIFFERENCES
#include "tornado/Transforms/Passes.h.inc"

namespace {

/// LLVM moves the sign of a difference into a factor.
bool isNegated(Value term) {
  auto isNegative = [](Value value) {
    APFloat constant(0.0);
    return value.getDefiningOp<arith::NegFOp>() ||
           (matchPattern(value, m_ConstantFloat(&constant)) &&
            constant.isNegative());
  };
  auto product = term.getDefiningOp<arith::MulFOp>();
  return isNegative(term) ||
         (product && llvm::any_of(product->getOperands(), isNegative));
}

bool isRunningSum(Value value, NestOp nest, unsigned depth = 8) {
  if (isInvariant(value, nest))
    return false;
  Operation *op = value.getDefiningOp();
  if (!op || depth == 0)
    return !op;
  return isa<arith::AddFOp, arith::SubFOp>(op) &&
         llvm::any_of(op->getOperands(), [&](Value operand) {
           return isRunningSum(operand, nest, depth - 1);
         });
}

/// How many significant bits a product of halves and small integers can have.
/// Such a product neither overflows nor underflows while it has few enough.
unsigned bitsOf(Value value, unsigned depth = 4) {
  constexpr unsigned many = 64;
  Operation *op = value.getDefiningOp();
  if (!op || depth == 0 || !value.getType().isF32())
    return many;
  if (isa<arith::NegFOp>(op))
    return bitsOf(op->getOperand(0), depth - 1);
  if (isa<arith::MulFOp>(op))
    return bitsOf(op->getOperand(0), depth - 1) +
           bitsOf(op->getOperand(1), depth - 1);
  if (isa<arith::ExtFOp>(op) && op->getOperand(0).getType().isF16())
    return 11;
  if (!isa<arith::SIToFPOp, arith::UIToFPOp>(op))
    return many;
  const ConstantIntRanges range = rangeOf(op->getOperand(0));
  return isa<arith::UIToFPOp>(op)
             ? range.umax().getActiveBits()
             : std::max(range.smin().abs().getActiveBits(),
                        range.smax().abs().getActiveBits());
}

void roundProducts(Value value) {
  Operation *op = value.getDefiningOp();
  // An exact product has nothing to round.
  if (isa_and_nonnull<arith::MulFOp>(op) && bitsOf(value) > 24)
    mark(op, roundedAttrName);
  else if (isa_and_nonnull<arith::NegFOp, arith::ExtFOp>(op))
    roundProducts(op->getOperand(0));
}

struct RoundDifferences : impl::RoundDifferencesBase<RoundDifferences> {
  void runOnOperation() override {
    if (getOperation()->hasAttr(approximateAttrName))
      return;
    getOperation().walk([](NestOp nest) {
      nest.walk([&](Operation *op) {
        if ((isa<arith::SubFOp>(op) ||
             (isa<arith::AddFOp>(op) &&
              llvm::any_of(op->getOperands(), isNegated))) &&
            !isRunningSum(op->getResult(0), nest))
          llvm::for_each(op->getOperands(), roundProducts);
      });
    });
  }
};

} // namespace
} // namespace tornado
