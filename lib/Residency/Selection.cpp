// A function that leads to a launch in this module is an entry. One that only
// calls into other modules might drive a time-step loop too, but nearly all
// code does that, so it is an entry only where that is cheap or likely to pay:
// when it makes such a call in a loop, is called from one, or is small.

#include "Selection.h"
#include "Escapes.h"
#include "tornado/Residency/Residency.h"

#include "llvm/ADT/SCCIterator.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace tornado::residency {
namespace {

/// These are counts of instructions.
constexpr unsigned smallFunction = 100;
constexpr unsigned largeFunction = 5000;
constexpr std::int64_t copyBudgetWithLoops = 100000;
constexpr std::int64_t copyBudgetWithoutLoops = 2000;

bool canDuplicate(const Function &function) {
  return !function.isDeclarationForLinker() && !function.hasPrefixData() &&
         !function.hasFnAttribute(Attribute::Naked) &&
         !function.isPresplitCoroutine() &&
         none_of(instructions(function), [](const Instruction &instruction) {
           const auto *call = dyn_cast<CallBase>(&instruction);
           return isa<IndirectBrInst, CallBrInst>(instruction) ||
                  instruction.getType()->isTokenTy() ||
                  instruction.getParent()->hasAddressTaken() ||
                  (call && call->cannotDuplicate());
         });
}

/// Such a function, like a signal handler that counts, could only release.
bool onlySignals(const Function &function) {
  bool signals = false;
  for (const Instruction &instruction : instructions(function)) {
    const Value *pointer = getLoadStorePointerOperand(&instruction);
    if (instruction.isAtomic() || instruction.isVolatile())
      signals = true;
    else if (pointer ? !isa<AllocaInst>(pointer)
                     : isa<CallBase>(instruction) &&
                           !instruction.isLifetimeStartOrEnd())
      return false;
  }
  return signals;
}

using Callers = DenseMap<Function *, SmallSetVector<Function *, 4>>;

void addCallers(SetVector<Function *> &functions, Callers &callers) {
  for (std::size_t next = 0; next < functions.size(); ++next)
    functions.insert_range(callers[functions[next]]);
}

} // namespace

Selection::Selection(Module &module, bool isWholeProgram)
    : hasRegions(module.getFunction(TORNADO_SYMBOL(tornado_pin))) {
  Callers callers;
  SetVector<Function *> messaging;
  for (Function &function : module)
    for (const Instruction &instruction : instructions(function)) {
      const Effect effect = isa<CallBase>(instruction)
                                ? residency::effectOf(instruction)
                                : Effect::Known;
      if (effect == Effect::Visible)
        callers[calleeOf(instruction)].insert(&function);
      // Another file's time-step loop may call this to exchange its halos.
      if (effect == Effect::Message)
        messaging.insert(&function);
      if (effect == Effect::Open || effect == Effect::Message)
        maybeLaunching.insert(&function);
      if (isLaunch(instruction))
        launching.insert(&function);
    }
  addCallers(launching, callers);
  addCallers(maybeLaunching, callers);
  addCallers(messaging, callers);
  // Any function here may run while a plan or a DataRegion holds data.
  const bool meetsHeldData =
      hasRegions || any_of(module, [](const Function &function) {
        return function.getName().starts_with("_ZN7tornado") &&
               function.getName().contains("9TaskGraph");
      });
  copyBudget = launching.empty() && !meetsHeldData && !isWholeProgram
                   ? copyBudgetWithoutLoops
                   : copyBudgetWithLoops;

  SetVector<Function *> repeated;
  auto addCallees = [&](const BasicBlock &block) {
    bool found = false;
    for (const Instruction &instruction : block) {
      found |= mayLaunch(instruction);
      if (maybeLaunching.contains(calleeOf(instruction)))
        repeated.insert(calleeOf(instruction));
    }
    return found;
  };
  SetVector<Function *> chosen = launching;
  for (Function *function : maybeLaunching) {
    bool hasLoop = false;
    for (auto component = scc_begin(function); !component.isAtEnd();
         ++component)
      for (const BasicBlock *block : *component)
        hasLoop |= component.hasCycle() && addCallees(*block);
    const unsigned size = function->getInstructionCount();
    if (((hasLoop || messaging.contains(function)) && size <= largeFunction) ||
        (size <= smallFunction &&
         (!function->isDiscardableIfUnused() || function->hasAddressTaken())))
      chosen.insert(function);
  }
  for (std::size_t next = 0; next < repeated.size(); ++next) {
    Function *function = repeated[next];
    for_each(*function, addCallees);
    if (function->getInstructionCount() <= largeFunction)
      chosen.insert(function);
  }
  // A virtual function, a stub's inspector, or a helper of another file's may
  // be called while data is held.
  unsigned helperBudget = copyBudgetWithoutLoops;
  for (Function &function : module) {
    const bool isWanted =
        function.hasFnAttribute(generatedAttr)
            ? function.getName().contains("7inspectE")
            : meetsHeldData ||
                  (!launching.empty() &&
                   function.getInstructionCount() <= 4 * smallFunction);
    if (isWanted && function.hasAddressTaken() && !onlySignals(function) &&
        !function.getName().contains(".omp_outlined"))
      chosen.insert(&function);
    const unsigned size = function.getInstructionCount();
    if (function.hasExternalLinkage() && !onlySignals(function) &&
        (isWholeProgram || function.getName() != "main") &&
        !chosen.contains(&function) &&
        size <= (isWholeProgram ? largeFunction
                                : std::min(helperBudget, 4 * smallFunction))) {
      chosen.insert(&function);
      helperBudget -= std::min(helperBudget, size);
    }
  }
  for (Function *function : chosen)
    if (canDuplicate(*function))
      entries.insert(function);
  for (Function *entry : entries)
    reaches[entry] = describeReach(*entry);
  owners = findPrivateBlocks(filter_to_vector(entries, [&](Function *entry) {
    return launching.contains(entry) && !entry->hasFnAttribute(generatedAttr);
  }));
}

/// Code after an `Open` call is ready for held data in any module.
unsigned Selection::keptDuring(const Instruction &instruction,
                               Effect effect) const {
  const auto *call = dyn_cast<CallBase>(&instruction);
  const bool keepsRegions =
      effect == Effect::Open || (effect == Effect::Unknown && hasRegions);
  const bool keepsPrivate =
      (effect == Effect::Open || !owners.empty()) &&
      !mayReachPrivateBlock(instruction) && !resetsGpu(instruction) &&
      !(call &&
        (call->doesNotReturn() || call->hasFnAttr(Attribute::ReturnsTwice)));
  return (keepsRegions ? abi::Regions : 0U) |
         (keepsPrivate ? abi::PrivateBlocks : 0U);
}

Constant *Selection::describeReach(Function &entry) const {
  SetVector<Constant *> loops, functions;
  SetVector<Function *> bodies;
  bodies.insert(&entry);
  for (std::size_t next = 0; next < bodies.size(); ++next)
    for (Instruction &instruction : instructions(*bodies[next])) {
      if (isLaunch(instruction)) {
        if (auto *loop = dyn_cast<Constant>(instruction.getOperand(0));
            loop && loop->getType()->isPointerTy())
          loops.insert(loop);
        continue;
      }
      for (Value *operand : instruction.operand_values()) {
        auto *named =
            dyn_cast<Function>(operand->stripPointerCastsAndAliases());
        if (!named)
          continue;
        if (maybeLaunching.contains(named) && !entries.contains(named))
          bodies.insert(named);
        else if (maybeLaunching.contains(named) ||
                 (named == calleeOf(instruction) && mayLaunch(instruction)))
          functions.insert(named);
      }
    }
  if (loops.empty() && functions.empty())
    return nullptr;
  Type *count = Type::getInt64Ty(entry.getContext());
  SmallVector<Constant *> fields{ConstantInt::get(count, loops.size()),
                                 ConstantInt::get(count, functions.size())};
  append_range(fields, concat<Constant *const>(loops, functions));
  Constant *contents = ConstantStruct::getAnon(fields);
  auto *table = new GlobalVariable(*entry.getParent(), contents->getType(),
                                   true, GlobalValue::PrivateLinkage, contents,
                                   "tornado.reach");
  table->setComdat(entry.getComdat());
  table->setNoSanitizeMetadata();
  return table;
}

bool Selection::mayLaunch(const Instruction &instruction) const {
  return isa<CallBase>(instruction) &&
         (maybeLaunching.contains(calleeOf(instruction)) ||
          residency::effectOf(instruction) == Effect::Open);
}

bool Selection::mayLaunch(Function &function) const {
  return maybeLaunching.contains(&function);
}

bool Selection::launches(const Instruction &instruction) const {
  return isLaunch(instruction) || launching.contains(calleeOf(instruction));
}

/// A copy is no use if every path through it releases, unless some data is
/// kept even so.
bool Selection::isWorthCopying(Function &callee, bool keepsData) {
  if (const auto known = worthCopying.find({&callee, keepsData});
      known != worthCopying.end())
    return known->second;
  SmallSetVector<const BasicBlock *, 16> reached;
  reached.insert(&callee.getEntryBlock());
  bool returns = keepsData;
  for (std::size_t next = 0; next < reached.size() && !returns; ++next) {
    const BasicBlock *block = reached[next];
    if (any_of(*block, [](const Instruction &instruction) {
          return residency::effectOf(instruction) >= Effect::Unknown;
        }))
      continue;
    returns = isa<ReturnInst>(block->getTerminator());
    reached.insert_range(successors(block));
  }
  const bool worth = returns && callee.getInstructionCount() <= copyBudget &&
                     canDuplicate(callee);
  copyBudget -= worth ? callee.getInstructionCount() : 0;
  return worthCopying[{&callee, keepsData}] = worth;
}

Effect Selection::effectOf(const Instruction &instruction) {
  const Effect effect = residency::effectOf(instruction);
  if (effect != Effect::Visible)
    return effect;
  Function *callee = calleeOf(instruction);
  if (entries.contains(callee))
    return Effect::Open;
  const bool keepsData =
      hasRegions || (!owners.empty() && mayReachPrivateBlock(instruction));
  return isWorthCopying(*callee, keepsData) ? Effect::Visible : Effect::Final;
}

Function *Selection::copyOf(Function &callee) {
  Function *&copy = copies[&callee];
  if (copy)
    return copy;
  ValueToValueMapTy mapping;
  copy = CloneFunction(&callee, mapping);
  copy->setName(callee.getName() + ".checked");
  copy->setLinkage(GlobalValue::InternalLinkage);
  copy->setComdat(nullptr);
  pendingCopies.push_back(copy);
  return copy;
}

} // namespace tornado::residency
