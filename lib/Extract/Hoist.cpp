// Loop-invariant code motion that moves no load out of a loop's body. LLVM's
// own pass would move loads from between annotated loops, and keep arrays of
// one iteration in registers across all of them.

#include "Steps.h"

#include "llvm/Analysis/LoopIterator.h"
#include "llvm/Analysis/ValueTracking.h"

using namespace llvm;

namespace tornado::extract {
namespace {

/// Lets a division run where its guard no longer protects it.
void avoidDivisionTrap(Instruction &division) {
  IRBuilder<> builder(&division);
  Value *divisor = builder.CreateFreeze(division.getOperand(1));
  Type *type = divisor->getType();
  Value *traps = builder.CreateIsNull(divisor);
  if (division.getOpcode() == Instruction::SDiv ||
      division.getOpcode() == Instruction::SRem) {
    const APInt least = APInt::getSignedMinValue(type->getIntegerBitWidth());
    traps = builder.CreateOr(
        traps,
        builder.CreateAnd(
            builder.CreateICmpEQ(divisor, Constant::getAllOnesValue(type)),
            builder.CreateICmpEQ(builder.CreateFreeze(division.getOperand(0)),
                                 ConstantInt::get(type, least))));
  }
  division.setOperand(
      1, builder.CreateSelect(traps, ConstantInt::get(type, 1), divisor));
}

/// A header runs whenever its loop is entered, so its loads cannot newly fault.
bool isStableHeaderLoad(Instruction &instruction, const Loop &loop,
                        AAResults &aliases) {
  auto *load = dyn_cast<LoadInst>(&instruction);
  if (!load || !load->isSimple() || loop.isOutermost() ||
      load->getParent() != loop.getHeader())
    return false;
  const MemoryLocation place = MemoryLocation::get(load);
  for (BasicBlock *block : loop.blocks())
    for (Instruction &other : *block) {
      if (markerOf(&other) == Marker::Check && block == loop.getHeader() &&
          other.comesBefore(load))
        return false;
      if (other.mayWriteToMemory() &&
          isModSet(aliases.getModRefInfo(&other, place)))
        return false;
    }
  return true;
}

bool isPure(Instruction &instruction) {
  if (auto *call = dyn_cast<CallBase>(&instruction); call && libmNameOf(*call))
    return true;
  return !instruction.mayReadOrWriteMemory() &&
         isSafeToSpeculativelyExecute(&instruction);
}

bool hoistFrom(Loop &loop, Loops &loops, AAResults &aliases) {
  BasicBlock *preheader = loop.getLoopPreheader();
  if (!preheader)
    return false;
  bool changed = false;
  LoopBlocksRPO order(&loop);
  order.perform(&loops.info);
  for (BasicBlock *block : order)
    for (Instruction &instruction : make_early_inc_range(*block)) {
      const bool isFixed = all_of(instruction.operands(), [&](Value *operand) {
        return loops.isInvariant(operand);
      });
      if (!(loop.isOutermost() ? isFixed
                               : loop.hasLoopInvariantOperands(&instruction)))
        continue;
      const bool pure = isPure(instruction);
      const bool isDivision = !pure && instruction.isIntDivRem() &&
                              instruction.getType()->isIntegerTy() &&
                              (isFixed || block == loop.getHeader());
      if (!pure && !isDivision &&
          !isStableHeaderLoad(instruction, loop, aliases))
        continue;
      // A division goes straight to its final place, to be guarded only once.
      instruction.moveBefore(isDivision && isFixed
                                 ? loops.prologueEnd()->getIterator()
                                 : preheader->getTerminator()->getIterator());
      if (isDivision)
        avoidDivisionTrap(instruction);
      changed = true;
    }
  return changed;
}

/// The launch check needs every address that the host code will use, and
/// LLVM sinks what only the code after the loop needs.
void pullFromEpilogue(Loops &loops) {
  BasicBlock *exit = loops.outer->getExitBlock();
  for (Instruction &instruction : make_early_inc_range(*exit))
    if (isPure(instruction) &&
        all_of(instruction.operands(), [&](Value *operand) {
          auto *source = dyn_cast<Instruction>(operand);
          return !source || source->getParent()->isEntryBlock();
        }))
      instruction.moveBefore(loops.prologueEnd()->getIterator());
}

} // namespace

bool hoistInvariants(Loops &loops, AAResults &aliases) {
  bool changed = hoistFrom(*loops.outer, loops, aliases);
  const auto all = loops.outer->getLoopsInPreorder();
  for (Loop *loop : reverse(all))
    changed |= hoistFrom(*loop, loops, aliases);
  pullFromEpilogue(loops);
  return changed;
}

} // namespace tornado::extract
