#include "tornado/Extract/OpenMP.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace tornado {

/// Null unless the branch is a choice. Its first successor is then the twin.
static IntrinsicInst *annotationOf(const BranchInst *branch) {
  auto *test = branch && branch->isConditional()
                   ? dyn_cast<ICmpInst>(branch->getCondition())
                   : nullptr;
  auto *call = test ? dyn_cast<IntrinsicInst>(test->getOperand(0)) : nullptr;
  StringRef text;
  return call && call->getIntrinsicID() == Intrinsic::annotation &&
                 getConstantStringInfo(call->getArgOperand(1), text) &&
                 text == openMPChoice
             ? call
             : nullptr;
}

static std::optional<LoopMark> markOf(const Loop &loop) {
  SmallVector<BasicBlock *> latches;
  loop.getLoopLatches(latches);
  for (const BasicBlock *latch : latches)
    if (const auto mark = loopMarkOf(*latch->getTerminator()))
      return mark;
  return std::nullopt;
}

OpenMPChoices::OpenMPChoices(Module &module) : module(module) {
  for (Function &function : module) {
    const unsigned first = branches.size();
    for (BasicBlock &block : function)
      if (auto *branch = dyn_cast<BranchInst>(block.getTerminator());
          annotationOf(branch))
        branches.push_back(branch);
    owners.resize(branches.size());
    if (branches.size() > first)
      findOwners(function, first);
  }
}

void OpenMPChoices::findOwners(Function &function, unsigned firstBranch) {
  const DominatorTree dominators(function);
  const LoopInfo loops(dominators);
  for (const Loop *loop : loops.getLoopsInPreorder()) {
    const std::optional<LoopMark> mark = markOf(*loop);
    for (const unsigned index : seq<unsigned>(firstBranch, branches.size())) {
      const BranchInst *branch = branches[index];
      if (mark && !owners[index] &&
          (loop->contains(branch) ||
           (mark != LoopMark::Attribute &&
            dominators.dominates(branch->getSuccessor(0), loop->getHeader()))))
        owners[index] = loop->getHeader();
    }
  }
}

BitVector OpenMPChoices::twinsIn(ArrayRef<ExtractedNest> nests) const {
  BitVector twins(size());
  for (auto [index, owner] : enumerate(owners))
    twins[index] = any_of(nests, [&](const ExtractedNest &nest) {
      return nest.site.header == owner;
    });
  return twins;
}

void OpenMPChoices::settle(const BitVector &keepsTwin) {
  SetVector<Function *> functions;
  for (auto [index, branch] : enumerate(branches)) {
    functions.insert(branch->getFunction());
    IntrinsicInst *annotation = annotationOf(branch);
    auto *test = cast<Instruction>(branch->getCondition());
    branch->setCondition(
        ConstantInt::getBool(module.getContext(), keepsTwin[index]));
    test->eraseFromParent();
    annotation->eraseFromParent();
    ConstantFoldTerminator(branch->getParent());
  }
  for (Function *function : functions)
    EliminateUnreachableBlocks(*function);
  // Clang has put each original's body in a function, which may hold twins.
  for (bool again = !branches.empty(); std::exchange(again, false);)
    for (Function &function : make_early_inc_range(module))
      if (function.hasLocalLinkage() && function.use_empty() &&
          function.getName().contains(".omp_outlined")) {
        function.eraseFromParent();
        again = true;
      }
}

} // namespace tornado
