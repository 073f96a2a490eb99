// Hides from LLVM what goes into a value that an annotated loop carries. Given
// the operand's range or its own structure, LLVM would widen, fuse and reorder
// a reduction until it no longer looks like one.
//
//   best = x % 19 > best ? x % 19 : best   ==>   y = opaque(x % 19); best = y >
//   best ? y : best

#include "Steps.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace tornado::extract {
namespace {

/// What depends on the carried values, through data or through a branch.
SetVector<Instruction *> sliceOf(const Loop &loop, const Loops &loops) {
  SetVector<Instruction *> slice;
  for (PHINode &carried : loop.getHeader()->phis())
    slice.insert(&carried);
  for (std::size_t next = 0; next < slice.size(); ++next) {
    Instruction *instruction = slice[next];
    for (User *user : instruction->users())
      if (loop.contains(cast<Instruction>(user)))
        slice.insert(cast<Instruction>(user));
    if (instruction->isTerminator())
      for (const DomTreeNode *child :
           *loops.dominators[instruction->getParent()])
        if (loop.contains(child->getBlock()))
          for (PHINode &merge : child->getBlock()->phis())
            slice.insert(&merge);
  }
  return slice;
}

class Shield {
public:
  /// Extensions stay outside, so that LLVM can undo C's promotions.
  Value *cover(Value *value) {
    if (isa<Constant>(value) || markerOf(value) == Marker::Opaque ||
        !(value->getType()->isIntegerTy() ||
          value->getType()->isFloatingPointTy()))
      return value;
    if (Value *known = covers.lookup(value))
      return known;
    auto *instruction = dyn_cast<Instruction>(value);
    const BasicBlock::iterator after =
        instruction ? instruction->getInsertionPointAfterDef().value_or(
                          instruction->getIterator())
                    : cast<Argument>(value)
                          ->getParent()
                          ->getEntryBlock()
                          .getFirstInsertionPt();
    IRBuilder<> builder(after->getParent(), after);
    if (!isa<SExtInst, ZExtInst, FPExtInst>(value))
      return covers[value] = createMarker(builder, Marker::Opaque,
                                          value->getType(), {value});
    Value *source = cover(instruction->getOperand(0));
    Instruction *copy = instruction->clone();
    copy->setOperand(0, source);
    copy->insertAfter(instruction->getIterator());
    return covers[value] = copy;
  }

private:
  DenseMap<Value *, Value *> covers;
};

} // namespace

void shieldCarriedValues(Loops &loops) {
  Shield shield;
  for (const Loop *loop : loops.outer->getLoopsInPreorder()) {
    if (!findMarker(*loop->getHeader(), Marker::Parallel) ||
        !findMarker(*loop->getHeader(), Marker::Counter))
      continue;
    const SetVector<Instruction *> slice = sliceOf(*loop, loops);
    for (Instruction *user : slice) {
      if (isa<PHINode>(user) && loops.info.isLoopHeader(user->getParent()))
        continue;
      if (!isa<PHINode, SelectInst, CmpInst, BinaryOperator, IntrinsicInst>(
              user))
        continue;
      for (Use &operand : user->operands())
        if (!slice.contains(dyn_cast<Instruction>(operand)))
          operand = shield.cover(operand);
    }
  }
}

void unshield(Function &function) {
  for (Instruction &instruction : make_early_inc_range(instructions(function)))
    if (markerOf(&instruction) == Marker::Opaque) {
      instruction.replaceAllUsesWith(instruction.getOperand(0));
      instruction.eraseFromParent();
    }
}

} // namespace tornado::extract
