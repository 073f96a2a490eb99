// How the attribute travels from the parser to LLVM IR. It rides on a loop hint
// that x86 and Arm ignore, because hints survive template instantiation and
// precompiled headers.

#ifndef TORNADO_EXTRACT_LOOPMARK_H
#define TORNADO_EXTRACT_LOOPMARK_H

#include "llvm/IR/Constants.h"
#include "llvm/IR/Instruction.h"
#include "llvm/IR/Metadata.h"

namespace tornado {

/// The initiation interval that stands for the attribute.
inline constexpr unsigned loopMark = 0x70524e44;

/// Whether this is the back edge of an annotated loop.
inline bool hasLoopMark(const llvm::Instruction &branch) {
  const llvm::MDNode *loop = branch.getMetadata(llvm::LLVMContext::MD_loop);
  return loop && llvm::any_of(loop->operands(), [](const llvm::MDOperand &op) {
           const auto *hint = llvm::dyn_cast_or_null<llvm::MDTuple>(op.get());
           if (!hint || hint->getNumOperands() != 2)
             return false;
           const auto *value =
               llvm::mdconst::dyn_extract_or_null<llvm::ConstantInt>(
                   hint->getOperand(1));
           return value && value->equalsInt(loopMark);
         });
}

} // namespace tornado

#endif // TORNADO_EXTRACT_LOOPMARK_H
