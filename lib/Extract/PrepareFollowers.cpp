// What only the copy of a follower needs. Nobody has asked for it to leave the
// host, so it must give the host's very bits.

#include "Steps.h"
#include "tornado/Dialect/Libm.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace tornado::extract {

static bool hasFusedProducts(const Function &host) {
  SmallVector<StringRef> features;
  host.getFnAttribute("target-features")
      .getValueAsString()
      .split(features, ',');
  return !host.getParent()->getTargetTriple().isX86() ||
         is_contained(features, "+fma") || is_contained(features, "+fma4");
}

void fuseAsHostDoes(Function &function, const Function &host) {
  if (!hasFusedProducts(host))
    return;
  for (Instruction &instruction : instructions(function))
    if (auto *call = dyn_cast<IntrinsicInst>(&instruction);
        call && call->getIntrinsicID() == Intrinsic::fmuladd)
      call->setCalledFunction(Intrinsic::getOrInsertDeclaration(
          function.getParent(), Intrinsic::fma, call->getType()));
}

bool hasInexactMaths(const Loops &loops, const Function &host) {
  auto isInexact = [&](const Instruction &instruction) {
    if (const auto *call = dyn_cast<CallBase>(&instruction)) {
      const auto name = libmNameOf(*call);
      return name && !findLibmFunction(*name)->isExact() &&
             !call->hasApproxFunc();
    }
    // Under -ffp-contract=fast, only the host's back end knows what it fuses.
    return instruction.getOpcode() == Instruction::FMul &&
           instruction.hasAllowContract() && !instruction.hasAllowReassoc() &&
           hasFusedProducts(host);
  };
  return any_of(loops.outer->blocks(),
                [&](BasicBlock *block) { return any_of(*block, isInexact); });
}

void readWhereCurrent(Loops &loops) {
  SmallPtrSet<const Value *, 4> written;
  SmallVector<LoadInst *> loads;
  for (BasicBlock *block : loops.outer->blocks())
    for (Instruction &instruction : *block) {
      if (auto *store = dyn_cast<StoreInst>(&instruction))
        written.insert(getUnderlyingObject(store->getPointerOperand(), 0));
      if (auto *load = dyn_cast<LoadInst>(&instruction);
          load && loops.isInvariant(load->getPointerOperand()) &&
          loops.dominators.dominates(block, loops.outer->getLoopLatch()))
        loads.push_back(load);
    }
  IRBuilder<> host(loops.prologueEnd());
  for (LoadInst *load : loads) {
    Value *address = load->getPointerOperand();
    const Value *array = getUnderlyingObject(address, 0);
    if (written.contains(array))
      continue;
    host.SetCurrentDebugLocation(load->getDebugLoc());
    const std::string name = sourceName(array);
    Value *resident =
        createMarker(host, Marker::Resident, host.getPtrTy(), {address});
    resident->setName(name + ".");
    Value *isThere = host.CreateIsNotNull(resident);
    Value *here =
        createMarker(host, Marker::HostLoad, load->getType(),
                     {address, host.CreateNot(isThere), host.getFalse()}, name);
    BasicBlock *head = load->getParent();
    Instruction *there = SplitBlockAndInsertIfThen(isThere, load, false);
    PHINode *value = IRBuilder<>(load).CreatePHI(load->getType(), 2);
    load->replaceAllUsesWith(value);
    load->moveBefore(there->getIterator());
    load->setOperand(0, resident);
    value->addIncoming(load, there->getParent());
    value->addIncoming(here, head);
  }
}

} // namespace tornado::extract
