// Decides which annotated loops are adjacent, and numbers their inputs.

#include "tornado/Extract/LoopRun.h"

#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace tornado {

using Passing = LoopSite::Passing;

/// The variable that an instruction starts, ends or sets to a constant.
static Value *variableOf(Instruction &instruction) {
  if (isa<LifetimeIntrinsic>(instruction))
    return instruction.getOperand(0);
  auto *store = dyn_cast<StoreInst>(&instruction);
  auto *variable =
      store ? dyn_cast<AllocaInst>(store->getPointerOperand()) : nullptr;
  return variable && store->isSimple() &&
                 isa<ConstantData>(store->getValueOperand()) &&
                 store->getValueOperand()->getType() ==
                     variable->getAllocatedType()
             ? variable
             : nullptr;
}

/// Whether no pointer can lead to a variable.
static bool isOnlyLoadedAndStored(const Value *variable) {
  return all_of(variable->users(), [&](const User *user) {
    const auto *store = dyn_cast<StoreInst>(user);
    return isa<LoadInst, LifetimeIntrinsic>(user) ||
           (store && store->getValueOperand() != variable);
  });
}

bool LoopRun::extend(const LoopSite &site) {
  SmallVector<Instruction *> lead;
  for (BasicBlock *block = sites.back()->exit; block != site.header;
       block = block->getSingleSuccessor()) {
    if (!block || !block->getSinglePredecessor())
      return false;
    for (Instruction &instruction : drop_end(*block)) {
      const Value *variable = variableOf(instruction);
      if (!variable ||
          (isa<StoreInst>(instruction) && !isOnlyLoadedAndStored(variable)))
        return false;
      lead.push_back(&instruction);
    }
  }
  for (const LoopSite::Input &input : site.inputs) {
    auto isSame = [&](Instruction *instruction) {
      return variableOf(*instruction) == input.value;
    };
    if (any_of(inputs,
               [&](const Input &earlier) {
                 return earlier.source.value == input.value &&
                        (earlier.source.passing == Passing::Copy ||
                         earlier.source.passing != input.passing);
               }) ||
        (input.passing == Passing::Direct &&
         (any_of(lead, isSame) || any_of(leads, [&](const auto &earlier) {
            return any_of(earlier, isSame);
          }))))
      return false;
  }
  add(site, std::move(lead));
  return true;
}

void LoopRun::add(const LoopSite &site, SmallVector<Instruction *> lead) {
  sites.push_back(&site);
  leads.push_back(std::move(lead));
  numbers.emplace_back();
  for (const LoopSite::Input &input : site.inputs) {
    Value *known = nullptr;
    for (const auto &between : leads)
      for (Instruction *instruction : between)
        if (variableOf(*instruction) == input.value)
          known = isa<StoreInst>(instruction)
                      ? instruction->getOperand(0)
                      : Constant::getNullValue(
                            cast<AllocaInst>(input.value)->getAllocatedType());
    const auto *same = find_if(inputs, [&](const Input &other) {
      return other.source.value == input.value && other.known == known &&
             other.site + 1 < sites.size();
    });
    numbers.back().push_back(same - inputs.begin());
    if (same == inputs.end())
      inputs.push_back({input, known, static_cast<unsigned>(sites.size() - 1)});
  }
}

} // namespace tornado
