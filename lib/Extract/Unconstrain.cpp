// With -frounding-math or -ftrapping-math, Clang spells arithmetic as calls
// that heed the floating-point environment. A device has none, and a launch
// checks that the rounding mode is the default, so they become plain
// arithmetic.

#include "Steps.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace tornado::extract {

static Value *unconstrained(ConstrainedFPIntrinsic &call) {
  IRBuilder<> builder(&call);
  const SmallVector<Value *> operands(
      call.arg_begin(), call.arg_begin() + call.getNonMetadataArgCount());
  if (auto *compare = dyn_cast<ConstrainedFPCmpIntrinsic>(&call))
    return builder.CreateFCmp(compare->getPredicate(), operands[0],
                              operands[1]);
  const StringRef name =
      Intrinsic::getBaseName(call.getIntrinsicID()).rsplit('.').second;
  for (unsigned opcode = Instruction::BinaryOpsBegin;
       opcode < Instruction::CastOpsEnd; ++opcode)
    if (name == Instruction::getOpcodeName(opcode))
      return Instruction::isCast(opcode)
                 ? builder.CreateCast(static_cast<Instruction::CastOps>(opcode),
                                      operands[0], call.getType())
                 : builder.CreateNAryOp(opcode, operands);
  return builder.CreateIntrinsic(
      call.getType(), Intrinsic::lookupIntrinsicID(("llvm." + name).str()),
      operands);
}

void unconstrainFloats(Function &function) {
  function.removeFnAttr(Attribute::StrictFP);
  for (Instruction &instruction :
       make_early_inc_range(instructions(function))) {
    if (auto *call = dyn_cast<CallBase>(&instruction))
      call->removeFnAttr(Attribute::StrictFP);
    if (auto *call = dyn_cast<ConstrainedFPIntrinsic>(&instruction)) {
      call->replaceAllUsesWith(unconstrained(*call));
      call->eraseFromParent();
    }
  }
}

} // namespace tornado::extract
