// In C, `const int n = 8; float sums[n];` is a variable-length array, though
// its size is known.

#include "Steps.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace tornado::extract {

static bool isCallOf(const Instruction &instruction, Intrinsic::ID id) {
  const auto *call = dyn_cast<IntrinsicInst>(&instruction);
  return call && call->getIntrinsicID() == id;
}

/// Unlike the blocks of alloca(), it ends with its scope.
static bool isScoped(const AllocaInst &array) {
  return any_of(make_range(array.getParent()->begin(), array.getIterator()),
                [](const Instruction &earlier) {
                  return isCallOf(earlier, Intrinsic::stacksave);
                });
}

bool fixArraySizes(Function &function) {
  SmallVector<AllocaInst *> arrays;
  for (Instruction &instruction : instructions(function))
    if (auto *array = dyn_cast<AllocaInst>(&instruction);
        array && !array->isStaticAlloca()) {
      if (!isa<ConstantInt>(array->getArraySize()) || !isScoped(*array))
        return false;
      arrays.push_back(array);
    }
  if (arrays.empty())
    return false;
  for (AllocaInst *array : arrays) {
    AllocaInst *fixed =
        IRBuilder<>(&function.getEntryBlock().front())
            .CreateAlloca(ArrayType::get(
                array->getAllocatedType(),
                cast<ConstantInt>(array->getArraySize())->getZExtValue()));
    fixed->setAlignment(array->getAlign());
    fixed->takeName(array);
    IRBuilder<>(array).CreateLifetimeStart(fixed);
    array->replaceAllUsesWith(fixed);
    array->eraseFromParent();
  }
  for (Instruction &instruction : make_early_inc_range(instructions(function)))
    if (isCallOf(instruction, Intrinsic::stacksave) ||
        isCallOf(instruction, Intrinsic::stackrestore)) {
      if (!instruction.use_empty())
        instruction.replaceAllUsesWith(PoisonValue::get(instruction.getType()));
      instruction.eraseFromParent();
    }
  return true;
}

} // namespace tornado::extract
