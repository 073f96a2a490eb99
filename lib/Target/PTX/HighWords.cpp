// NVIDIA's assembler 13.0 confuses the high words of `x * A + B` and `x * A +
// C` when the 64-bit constants are multiples of 2^32. LLVM makes just that of a
// sign-extended index, so this computes such words in 32 bits again.
//
//   x * (a << 32) + (b << 32)   ==>   (long)((int)x * a + b) << 32

#include "Lowering.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace tornado::ptx {
namespace {

class HighWords {
public:
  void rewrite(Instruction &instruction) {
    if (!isa<BinaryOperator>(instruction) ||
        !instruction.getType()->isIntegerTy(64))
      return;
    IRBuilder<> builder(&instruction);
    Value *left = instruction.getOperand(0), *right = instruction.getOperand(1);
    Value *replacement = nullptr;
    if (Value *high = highWordOf(instruction, builder)) {
      replacement =
          builder.CreateShl(builder.CreateZExt(high, left->getType()), 32);
      words[replacement] = high;
    } else if (words.contains(left) && match(right, m_SpecificInt(32)) &&
               match(&instruction, m_Shr(m_Value(), m_Value()))) {
      replacement =
          builder.CreateIntCast(words[left], left->getType(),
                                instruction.getOpcode() == Instruction::AShr);
    }
    if (!replacement)
      return;
    instruction.replaceAllUsesWith(replacement);
    instruction.eraseFromParent();
  }

private:
  /// Null unless the low word is known to be zero.
  Value *known(Value *value, IRBuilder<> &builder) const {
    if (const APInt *constant = nullptr;
        match(value, m_APInt(constant)) && constant->countr_zero() >= 32)
      return builder.getInt(constant->extractBits(32, 32));
    return words.lookup(value);
  }

  Value *highWordOf(Instruction &instruction, IRBuilder<> &builder) const {
    Value *left = instruction.getOperand(0);
    Value *a = known(left, builder),
          *b = known(instruction.getOperand(1), builder);
    if (instruction.getOpcode() == Instruction::Mul && b)
      return builder.CreateMul(builder.CreateTrunc(left, b->getType()), b);
    if (a && b &&
        is_contained({Instruction::Add, Instruction::Sub, Instruction::Or},
                     instruction.getOpcode()))
      return builder.CreateBinOp(cast<BinaryOperator>(instruction).getOpcode(),
                                 a, b);
    return nullptr;
  }

  DenseMap<Value *, Value *> words;
};

} // namespace

void narrowHighWords(Function &function) {
  HighWords words;
  for (BasicBlock *block : ReversePostOrderTraversal<Function *>(&function))
    for (Instruction &instruction : make_early_inc_range(*block))
      words.rewrite(instruction);
}

} // namespace tornado::ptx
