// NVIDIA's assembler 13.0 joins `min(min(m, -x), -y)` into one instruction for
// sm_90, and loses the sign of `x`. So it gets no negation to join.
//
//   min(m, -x)   ==>   min(m, ~x + 1)

#include "Lowering.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace tornado::ptx {

void hideNegations(Function &function) {
  for (Instruction &negation : make_early_inc_range(instructions(function))) {
    Type *type = negation.getType();
    Value *operand = nullptr;
    if (!type->isIntegerTy(32) || !match(&negation, m_Neg(m_Value(operand))) ||
        none_of(negation.users(), IsaPred<MinMaxIntrinsic>))
      continue;
    // LLVM would make a negation of a complement that it can see.
    InlineAsm *complement =
        InlineAsm::get(FunctionType::get(type, type, false), "not.b32 $0, $1;",
                       "=r,r", /*hasSideEffects=*/false);
    IRBuilder<> builder(&negation);
    negation.replaceAllUsesWith(builder.CreateAdd(
        builder.CreateCall(complement, operand), builder.getInt32(1)));
    negation.eraseFromParent();
  }
}

} // namespace tornado::ptx
