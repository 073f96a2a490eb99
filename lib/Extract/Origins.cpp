#include "Origins.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace tornado::extract {

Origins::Origins(const Loops &loops) : loops(loops) {
  for (bool changed = true; std::exchange(changed, false);)
    for (Instruction &instruction :
         instructions(loops.outer->getHeader()->getParent()))
      changed |= follow(instruction);
}

bool Origins::isLocal(unsigned number) const {
  return isa_and_nonnull<AllocaInst>(objects[number]);
}

Origins::Bits Origins::bitsOf(Value *value) {
  if (auto *offset = dyn_cast<GEPOperator>(value))
    return values[value] = bitsOf(offset->getPointerOperand());
  const auto [known, isNew] = values.try_emplace(value);
  if (isNew && value->getType()->isPointerTy() && !isa<ConstantData>(value) &&
      loops.outer->isLoopInvariant(value)) {
    known->second.set(objects.size());
    objects.push_back(value);
  }
  return known->second;
}

/// A narrow piece of the host's memory is taken for no part of a pointer.
Origins::Bits Origins::read(Value *address, Type *type) {
  Bits found;
  for (const unsigned object : bitsOf(address)) {
    found |= contents.lookup(isLocal(object) ? object : unsigned{Data});
    if (!isLocal(object))
      found.set(type->isPointerTy() ? Data : Word);
  }
  if (type->isIntegerTy() && type->getIntegerBitWidth() < 64)
    for (const unsigned object : Bits(found))
      if (!isLocal(object))
        found.reset(object);
  return type->isFloatingPointTy() ? Bits() : found;
}

bool Origins::write(Value *address, const Bits &stored) {
  bool changed = false;
  for (const unsigned object : bitsOf(address))
    for (const unsigned origin : stored)
      if (isLocal(object) || isLocal(origin))
        changed |=
            contents[isLocal(object) ? object : unsigned{Data}].test_and_set(
                origin);
  return changed;
}

bool Origins::follow(Instruction &instruction) {
  if (auto *store = dyn_cast<StoreInst>(&instruction))
    return write(store->getPointerOperand(), bitsOf(store->getValueOperand()));
  if (auto *copy = dyn_cast<MemTransferInst>(&instruction))
    return write(
        copy->getRawDest(),
        read(copy->getRawSource(), Type::getInt64Ty(copy->getContext())));
  Bits found = bitsOf(&instruction);
  if (auto *load = dyn_cast<LoadInst>(&instruction))
    found |= read(load->getPointerOperand(), load->getType());
  else if (isa<PHINode, SelectInst, FreezeInst, PtrToIntInst, IntToPtrInst,
               BitCastInst, InsertValueInst, ExtractValueInst>(instruction) ||
           (instruction.isBinaryOp() &&
            isa<Constant>(instruction.getOperand(1))))
    for (Value *operand : instruction.operands())
      found |= bitsOf(operand);
  return values[&instruction] |= found;
}

Origins::Set Origins::of(Value *pointer) const {
  while (auto *offset = dyn_cast<GEPOperator>(pointer))
    pointer = offset->getPointerOperand();
  Set set;
  for (const unsigned object : values.lookup(pointer)) {
    set.isFromData |= object == Data;
    set.isFromWord |= object == Word;
    if (isLocal(object))
      set.locals.push_back(cast<AllocaInst>(objects[object]));
    else if (objects[object])
      set.roots.push_back(objects[object]);
  }
  return set;
}

} // namespace tornado::extract
