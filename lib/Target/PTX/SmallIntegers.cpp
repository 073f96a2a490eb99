// A GPU converts bytes to floats at an eighth of the rate at which it adds. So
// a word's byte is put into the last bits of 2^23, which is then taken off. The
// result is the same.
//
//   (float)((w >> 8 & 255) - 8)   ==>   asFloat(0x4b0000 ## byte) - (2^23 + 8)

#include "Lowering.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace tornado::ptx {

static constexpr std::int64_t lead = 1 << 23;

/// Those of 2^23. Its last byte is unknown to the assembler, which would
/// otherwise take it as the one constant that an instruction can have.
static Value *upperBytes(IRBuilder<> &builder) {
  CallInst *call = builder.CreateCall(InlineAsm::get(
      FunctionType::get(builder.getInt32Ty(), false),
      "{ .reg .u32 t; mov.u32 t, %ntid.z; add.u32 $0, t, 0x4b000000; }", "=r",
      /*hasSideEffects=*/false));
  call->setDoesNotAccessMemory();
  call->setDoesNotThrow();
  call->addFnAttr(Attribute::WillReturn);
  call->addFnAttr(Attribute::Speculatable);
  return call;
}

static void convert(Instruction &conversion) {
  Value *value = conversion.getOperand(0), *word = nullptr;
  std::int64_t added = 0;
  const bool isSigned = isa<SIToFPInst>(conversion);
  if (const APInt *constant = nullptr;
      isSigned && value->getType()->isIntegerTy(32) &&
      match(value, m_Add(m_Value(word), m_APInt(constant))) &&
      constant->getSignificantBits() < 16) {
    added = constant->getSExtValue();
    value = word;
  }
  bool hasSign = match(value, m_SExt(m_Value(word)));
  if (hasSign && !isSigned)
    return;
  if (hasSign || match(value, m_ZExt(m_Value(word))))
    value = word;
  else
    hasSign = isSigned && value->getType()->isIntegerTy(8);
  const bool isCut =
      value->getType()->isIntegerTy(8) && match(value, m_Trunc(m_Value(word)));
  if (!match(isCut ? word : value, m_And(m_Value(word), m_SpecificInt(255))) ||
      (hasSign && !isCut))
    return;
  unsigned byte = 0;
  const APInt *shift = nullptr;
  if (Value *whole = nullptr;
      match(word, m_LShr(m_Value(whole), m_APInt(shift))) &&
      shift->urem(8) == 0 && shift->ult(32)) {
    byte = shift->getZExtValue() / 8;
    word = whole;
  }
  if (!word->getType()->isIntegerTy(32))
    return;

  IRBuilder<> builder(&conversion);
  if (hasSign) {
    word = builder.CreateXor(word, 0x80808080);
    added -= 128;
  }
  Value *bits = builder.CreateIntrinsic(
      Intrinsic::nvvm_prmt,
      {word, upperBytes(builder), builder.getInt32(0x7650 + byte)});
  conversion.replaceAllUsesWith(
      builder.CreateFAdd(builder.CreateBitCast(bits, conversion.getType()),
                         ConstantFP::get(conversion.getType(),
                                         static_cast<double>(added - lead))));
  conversion.eraseFromParent();
}

void convertBytesByAdding(Function &function) {
  for (Instruction &instruction : make_early_inc_range(instructions(function)))
    if (isa<SIToFPInst, UIToFPInst>(instruction) &&
        instruction.getType()->isFloatTy())
      convert(instruction);
}

} // namespace tornado::ptx
