// The assembler gives a rounded root and a rounded reciprocal each a test of
// the range and a branch, which take as long as the arithmetic and keep a
// loop's steps from overlapping. The root of any float has a normal reciprocal,
// so the pair needs no branch. The bits are the same.
//
//   1 / sqrt(x)   ==>   one step of Newton's for each estimate

#include "Lowering.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace tornado::ptx {

static Value *buildInverseRoot(IRBuilder<> &builder, Value *x) {
  auto number = [&](double value) {
    return ConstantFP::get(x->getType(), value);
  };
  // So that the root's residual does not underflow.
  Value *isTiny = builder.CreateFCmpOLT(x, number(0x1p-100));
  auto scale = [&](Value *value, double factor) {
    return builder.CreateSelect(
        isTiny, builder.CreateFMul(value, number(factor)), value);
  };
  x = scale(x, 0x1p64);
  Value *estimate =
      builder.CreateIntrinsic(Intrinsic::nvvm_rsqrt_approx_ftz_f, {x});
  Value *rough = builder.CreateFMul(x, estimate);
  Value *half = builder.CreateFMul(estimate, number(0.5));
  Value *root = builder.CreateFMA(
      builder.CreateFMA(builder.CreateFNeg(rough), rough, x), half, rough);
  Value *inverse =
      builder.CreateIntrinsic(Intrinsic::nvvm_rcp_approx_ftz_f, {root});
  Value *error =
      builder.CreateFMA(builder.CreateFNeg(root), inverse, number(1));
  inverse = scale(builder.CreateFMA(inverse, error, inverse), 0x1p32);
  // For a zero or an infinity the estimate is exact, and the steps give NaN.
  return builder.CreateSelect(builder.CreateFCmpUNO(root, root), estimate,
                              inverse);
}

void joinInverseRoots(Function &function) {
  for (Instruction &division : make_early_inc_range(instructions(function))) {
    Value *x = nullptr;
    if (!division.getType()->isFloatTy() ||
        !match(&division,
               m_FDiv(m_FPOne(), m_OneUse(m_CombineOr(
                                     m_Sqrt(m_Value(x)),
                                     m_Intrinsic<Intrinsic::nvvm_sqrt_rn_f>(
                                         m_Value(x)))))) ||
        division.hasApproxFunc() || division.hasAllowReciprocal())
      continue;
    IRBuilder<> builder(&division);
    auto *root = cast<Instruction>(division.getOperand(1));
    division.replaceAllUsesWith(buildInverseRoot(builder, x));
    division.eraseFromParent();
    root->eraseFromParent();
  }
}

} // namespace tornado::ptx
