#include "tornado/Extract/Relay.h"

#include "Steps.h"
#include "tornado/Version.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace tornado {
namespace {

using Passing = LoopSite::Passing;

/// Whether it returns, and stores to nothing but the variables of a callee.
bool onlyComputes(const Instruction &instruction, unsigned depth = 0) {
  constexpr unsigned maxDepth = 4;
  if (const auto *store = dyn_cast<StoreInst>(&instruction))
    return depth > 0 && store->isSimple() &&
           isa<AllocaInst>(store->getPointerOperand());
  const auto *call = dyn_cast<CallInst>(&instruction);
  if (!call || isa<IntrinsicInst>(call))
    return !instruction.mayHaveSideEffects() ||
           isa<LifetimeIntrinsic>(instruction);
  const Function *callee = call->getCalledFunction();
  return extract::libmNameOf(*call) ||
         (callee && !callee->isDeclaration() && !callee->isInterposable() &&
          depth < maxDepth &&
          all_of(
              instructions(callee),
              [&](const Instruction &inner) {
                return onlyComputes(inner, depth + 1);
              }));
}

BasicBlock *blockBefore(const LoopSite &site) {
  const auto entries =
      to_vector(make_filter_range(predecessors(site.header), [&](auto *block) {
        return !is_contained(site.latches, block);
      }));
  return entries.size() == 1 ? entries.front() : nullptr;
}

/// The instructions between two loops that depend on some variables.
class Lead {
public:
  explicit Lead(ArrayRef<AllocaInst *> variables)
      : variables(variables), dependent(from_range, variables) {}

  /// False unless they can move past all the others.
  bool find(const LoopSite &first, const LoopSite &second) {
    for (BasicBlock *block = first.exit; block != second.header;
         block = block->getSingleSuccessor())
      if (!block || !block->getSinglePredecessor() ||
          !isa<BranchInst>(block->getTerminator()) ||
          !all_of(drop_end(*block),
                  [&](Instruction &instruction) { return add(instruction); }))
        return false;
    return blockBefore(second) && isUsedBy(second) &&
           all_of(moved, [&](Instruction *instruction) {
             return all_of(instruction->users(), [&](User *user) {
               return dependent.contains(user);
             });
           });
  }

  /// It assigns each variable to itself, so extraction sees who else reads it.
  BasicBlock *moveBefore(const LoopSite &site) const {
    BasicBlock *before = blockBefore(site),
               *lead = before->splitBasicBlock(before->getTerminator(), "lead");
    IRBuilder<> builder(lead->getTerminator());
    builder.SetCurrentDebugLocation(site.location);
    for (AllocaInst *variable : variables)
      builder.CreateStore(
          builder.CreateLoad(variable->getAllocatedType(), variable), variable);
    for (Instruction *instruction : moved)
      instruction->moveBefore(builder.GetInsertPoint());
    return lead;
  }

  bool isUsedBy(const LoopSite &site, Passing how = Passing::Content) const {
    return any_of(site.inputs, [&](const LoopSite::Input &input) {
      return input.passing == how && dependent.contains(input.value);
    });
  }

private:
  bool add(Instruction &instruction) {
    auto *store = dyn_cast<StoreInst>(&instruction);
    auto *target =
        store ? dyn_cast<AllocaInst>(store->getPointerOperand()) : nullptr;
    if (store ? !target || !isAllocaPromotable(target)
              : !onlyComputes(instruction))
      return false;
    if (none_of(instruction.operands(),
                [&](Value *operand) { return dependent.contains(operand); }))
      return true;
    moved.push_back(&instruction);
    dependent.insert(&instruction);
    if (target)
      dependent.insert(target);
    return !isa<LifetimeIntrinsic, PHINode>(instruction);
  }

  ArrayRef<AllocaInst *> variables;
  SmallPtrSet<Value *, 16> dependent;
  SmallVector<Instruction *> moved;
};

} // namespace

std::optional<ExtractedNest> extractWithLead(const LoopSite &first,
                                             const LoopSite &second,
                                             ArrayRef<AllocaInst *> variables,
                                             mlir::ModuleOp nests,
                                             const Sources &sources) {
  Lead lead(variables);
  if (!blockBefore(first) || !lead.find(first, second))
    return std::nullopt;
  std::optional<ExtractedNest> nest =
      extract::extractAgain(second, *lead.moveBefore(second), nests, sources);
  if (!nest || !lead.isUsedBy(nest->site, Passing::Copy))
    return nest;
  nest->function.erase();
  return std::nullopt;
}

void passToken(LoopSite &first, LoopSite &second,
               ArrayRef<Completion> completions) {
  Function &host = *first.header->getParent();
  Module &module = *host.getParent();
  IRBuilder<> builder(&host.getEntryBlock().front());
  Type *word = builder.getInt64Ty();
  Value *variable = builder.CreateAlloca(word, nullptr, "token");
  first.inputs.push_back({variable, Passing::Copy});
  second.inputs.push_back({variable, Passing::Content});
  builder.SetInsertPoint(blockBefore(first)->getTerminator());
  builder.CreateStore(builder.getInt64(0), variable);

  builder.SetInsertPoint(&second.header->front());
  Value *token = builder.CreateLoad(word, variable);
  builder.SetInsertPoint(SplitBlockAndInsertIfThen(
      builder.CreateIsNotNull(token), builder.GetInsertPoint(), false));
  builder.SetCurrentDebugLocation(second.location);
  for (const auto &[own, symbol] : completions) {
    Type *type = own->getAllocatedType();
    builder.CreateStore(
        builder.CreateCall(module.getOrInsertFunction(symbol, type, type, word),
                           {builder.CreateLoad(type, own), token}),
        own);
  }
  builder
      .CreateCall(
          module.getOrInsertFunction(TORNADO_SYMBOL(tornado_drop_relayed),
                                     builder.getVoidTy(), word),
          token)
      ->setDoesNotThrow();
}

} // namespace tornado
