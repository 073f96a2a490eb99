// No device has long double, but <random> only works out constants in it.

#include "Steps.h"

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

#include <cmath>
#include <cstring>

using namespace llvm;

namespace tornado::extract {

static constexpr unsigned maxSteps = 8;

static bool isLong(const Instruction &instruction) {
  return instruction.getType()->isX86_FP80Ty() ||
         instruction.getType()->isFP128Ty();
}

/// LLVM leaves these to the host's library, and so does this.
static bool foldLogarithm(CallInst &call) {
  const StringRef name = call.getCalledOperand()->getName();
  auto *operand = call.arg_size() == 1
                      ? dyn_cast<ConstantFP>(call.getArgOperand(0))
                      : nullptr;
  if (!operand || (name != "logl" && !name.starts_with("llvm.log.")))
    return false;
  const fltSemantics &format = operand->getValue().getSemantics();
  if (APFloat::semanticsPrecision(format) !=
      std::numeric_limits<long double>::digits)
    return false;
  const unsigned bits = APFloat::getSizeInBits(format);
  long double value = 0;
  std::memcpy(&value, operand->getValue().bitcastToAPInt().getRawData(),
              bits / 8);
  value = std::log(value);
  std::array<std::uint64_t, 2> words{};
  std::memcpy(words.data(), &value, bits / 8);
  call.replaceAllUsesWith(
      ConstantFP::get(call.getType(), APFloat(format, APInt(bits, words))));
  call.eraseFromParent();
  return true;
}

bool foldLongDoubles(Function &function) {
  if (none_of(instructions(function), isLong))
    return false;
  bool changed = false;
  for (Instruction &instruction : make_early_inc_range(instructions(function)))
    if (auto *call = dyn_cast<CallInst>(&instruction); call && isLong(*call))
      changed |= foldLogarithm(*call);
  if (changed)
    return true;
  Loops loops(function);
  const TargetLibraryInfoImpl known(function.getParent()->getTargetTriple());
  TargetLibraryInfo library(known);
  AssumptionCache assumptions(function);
  ScalarEvolution evolution(function, library, assumptions, loops.dominators,
                            loops.info);
  for (Instruction &instruction : instructions(function))
    if (Loop *loop = loops.info.getLoopFor(instruction.getParent());
        isLong(instruction) && loop && loop != loops.outer &&
        !findOptionMDForLoop(loop, "llvm.loop.unroll.full") &&
        evolution.getSmallConstantMaxTripCount(loop) - 1 < maxSteps) {
      addStringMetadataToLoop(loop, "llvm.loop.unroll.full", 1);
      changed = true;
    }
  return changed;
}

} // namespace tornado::extract
