#include "Notices.h"
#include "Escapes.h"
#include "Hooks.h"

#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace tornado::residency {
namespace {

bool setsSignalAction(const CallBase &call, StringRef name) {
  return is_contained({"signal", "sigaction", "sigset", "bsd_signal",
                       "sysv_signal", "__sysv_signal"},
                      name) &&
         call.arg_size() >= 2 &&
         call.getArgOperand(0)->getType()->isIntegerTy(32);
}

/// How much a call frees, as tornado_note_free takes it. Null if it is none.
Value *sizeFreedBy(CallBase &call, StringRef name) {
  Type *size = Type::getInt64Ty(call.getContext());
  if (call.arg_empty() || !call.getArgOperand(0)->getType()->isPointerTy())
    return nullptr;
  if (is_contained({"free", "realloc", "reallocarray"}, name))
    return ConstantInt::get(size, 0);
  const bool isDelete =
      name.starts_with("_ZdlPv") || name.starts_with("_ZdaPv");
  if (isDelete && !name.substr(6).starts_with("m"))
    return ConstantInt::getAllOnesValue(size);
  return (isDelete || name == "munmap" || name == "mremap") &&
                 call.arg_size() >= 2 &&
                 call.getArgOperand(1)->getType() == size
             ? call.getArgOperand(1)
             : nullptr;
}

void notePrivateBlock(CallBase &call) {
  if (allocatesPrivateBlock(call)) {
    HookBuilder builder(HookBuilder::after(call));
    Value *size = nullptr;
    for (Value *factor : sizeFactorsOf(call))
      size = size ? builder.CreateMul(size, factor) : factor;
    builder.notePrivate(&call, size);
  } else if (frees(call) && mayReachPrivateBlock(call)) {
    HookBuilder builder(&call);
    builder.notePrivate(call.getArgOperand(0), builder.getInt64(0));
  }
}

void addNotice(CallBase &call, bool hasRegions) {
  const StringRef name = calleeOf(call)->getName();
  if (name.starts_with("MPI_") && effectOf(call) == Effect::Message) {
    HookBuilder(&call).message(call, /*hasReturned=*/false);
    HookBuilder(HookBuilder::after(call)).message(call, /*hasReturned=*/true);
    HookBuilder::shield(call);
  } else if (setsSignalAction(call, name)) {
    HookBuilder(HookBuilder::after(call)).noteHandler(call.getArgOperand(0));
  } else if (name.ends_with("setjmp") && call.getType()->isIntegerTy()) {
    // A signal handler may jump here with data held.
    HookBuilder builder(HookBuilder::after(call));
    builder.branchOn(builder.CreateIsNotNull(&call));
    builder.recover();
  } else if (Value *size = hasRegions ? sizeFreedBy(call, name) : nullptr) {
    HookBuilder(&call).noteFree(call.getArgOperand(0), size);
  }
}

} // namespace

void addNotices(Function &function, const Selection &selection) {
  SmallVector<CallBase *> calls;
  for (Instruction &instruction : instructions(function))
    if (const Function *callee = calleeOf(instruction);
        callee && callee->isDeclaration() && !callee->isIntrinsic() &&
        !cast<CallBase>(instruction).isMustTailCall())
      calls.push_back(cast<CallBase>(&instruction));
  for (CallBase *call : calls) {
    addNotice(*call, selection.hasRegions);
    if (!selection.owners.empty())
      notePrivateBlock(*call);
  }
}

} // namespace tornado::residency
