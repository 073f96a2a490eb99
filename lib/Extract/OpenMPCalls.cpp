// What OpenMP's runtime does inside a loop, when a device takes the loop whole.

#include "Steps.h"
#include "tornado/Extract/OpenMP.h"

#include "llvm/Transforms/Utils/LowerAtomic.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace tornado::extract {

void dropExclusion(Function &function) {
  for (Instruction &instruction :
       make_early_inc_range(instructions(function))) {
    auto *update = dyn_cast<AtomicRMWInst>(&instruction);
    auto *load = dyn_cast<LoadInst>(&instruction);
    auto *store = dyn_cast<StoreInst>(&instruction);
    if (update && !update->isVolatile() &&
        update->getOrdering() == AtomicOrdering::Monotonic)
      lowerAtomicRMWInst(update);
    else if (load && load->getOrdering() == AtomicOrdering::Monotonic)
      load->setAtomic(AtomicOrdering::NotAtomic);
    else if (store && store->getOrdering() == AtomicOrdering::Monotonic)
      store->setAtomic(AtomicOrdering::NotAtomic);
    else if (is_contained({"__kmpc_critical", "__kmpc_critical_with_hint",
                           "__kmpc_end_critical"},
                          calleeNameOf(instruction)))
      instruction.eraseFromParent();
  }
}

/// A number that reaches a result would show that one thread did all the work.
static bool onlyChoosesMemory(const Value *number) {
  return all_of(number->users(), [](const User *user) {
    return isa<GetElementPtrInst>(user) ||
           match(user, m_SpecificICmp(CmpInst::ICMP_EQ, m_Value(), m_Zero())) ||
           (isa<SExtInst, ZExtInst, TruncInst, BinaryOperator>(user) &&
            onlyChoosesMemory(user));
  });
}

bool answerThreadQueries(Function &function) {
  bool choosesMemory = false;
  for (Instruction &call : make_early_inc_range(instructions(function))) {
    const StringRef name = calleeNameOf(call);
    const bool isThread = name == "omp_get_thread_num";
    if (!call.getType()->isIntegerTy() ||
        !(isThread ? onlyChoosesMemory(&call)
                   : name == "omp_get_team_num" || name == "omp_get_num_teams"))
      continue;
    choosesMemory |= name != "omp_get_num_teams";
    call.replaceAllUsesWith(
        ConstantInt::get(call.getType(), name == "omp_get_num_teams"));
    call.eraseFromParent();
  }
  return choosesMemory;
}

} // namespace tornado::extract
