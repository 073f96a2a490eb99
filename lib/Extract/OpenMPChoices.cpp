#include "tornado/Extract/OpenMP.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace tornado {

StringRef calleeNameOf(const Instruction &instruction) {
  const auto *call = dyn_cast<CallBase>(&instruction);
  const Function *callee = call ? call->getCalledFunction() : nullptr;
  return callee && callee->isDeclaration() ? callee->getName() : "";
}

bool isOutlined(const Function &function) {
  return function.getName().contains(".omp_outlined") ||
         function.getName().starts_with("__omp_offloading_");
}

StringRef annotationText(const Value *value) {
  const auto *call = dyn_cast<IntrinsicInst>(value);
  StringRef text;
  if (call && call->getIntrinsicID() == Intrinsic::annotation)
    getConstantStringInfo(call->getArgOperand(1), text);
  return text;
}

/// Null unless the branch is a choice. Its first successor is then the twin.
static Instruction *annotationOf(const BranchInst *branch) {
  auto *test = branch && branch->isConditional()
                   ? dyn_cast<ICmpInst>(branch->getCondition())
                   : nullptr;
  return test && annotationText(test->getOperand(0)) == openMPChoice
             ? cast<Instruction>(test->getOperand(0))
             : nullptr;
}

static HostRun hostRunOf(const BranchInst *branch) {
  return static_cast<HostRun>(
      cast<ConstantInt>(annotationOf(branch)->getOperand(0))->getZExtValue());
}

static Value *isOnlyThread(BranchInst &choice) {
  IRBuilder<> builder(&choice);
  CallInst *threads =
      builder.CreateCall(choice.getModule()->getOrInsertFunction(
          "omp_get_num_threads", builder.getInt32Ty()));
  threads->setDoesNotThrow();
  for (Instruction *part : std::array<Instruction *, 2>{threads, &choice})
    part->setMetadata(teamChoiceKind, MDNode::get(choice.getContext(), {}));
  return builder.CreateICmpEQ(threads, builder.getInt32(1));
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

OpenMPChoices OpenMPChoices::in(Module &clone,
                                ValueToValueMapTy &copies) const {
  OpenMPChoices choices(clone);
  for (const Note &note : notes)
    choices.notes.push_back(
        {note.kind, note.choice, MapValue(note.value, copies)});
  return choices;
}

void OpenMPChoices::findOwners(Function &function, unsigned firstBranch) {
  const DominatorTree dominators(function);
  const LoopInfo loops(dominators);
  // A twin's own loop comes before any that its clauses add.
  for (const BasicBlock *block :
       ReversePostOrderTraversal<const Function *>(&function)) {
    const Loop *loop =
        loops.isLoopHeader(block) ? loops.getLoopFor(block) : nullptr;
    const std::optional<LoopMark> mark = loop ? markOf(*loop) : std::nullopt;
    for (const unsigned index : seq<unsigned>(firstBranch, branches.size())) {
      const BranchInst *branch = branches[index];
      if (mark && !owners[index] &&
          (loop->contains(branch) ||
           (mark->model == Model::OpenMP &&
            dominators.dominates(branch->getSuccessor(0), block))))
        owners[index] = block;
    }
  }
  takeNotes(function, firstBranch, dominators, loops);
}

/// An annotation would make its variable look shared, so it is removed.
void OpenMPChoices::takeNotes(Function &function, unsigned firstBranch,
                              const DominatorTree &dominators,
                              const LoopInfo &loops) {
  for (Instruction &call : make_early_inc_range(instructions(function))) {
    StringRef text = annotationText(&call);
    unsigned kind = 0;
    if (!text.consume_front(openMPNote) || text.getAsInteger(10, kind))
      continue;
    Value *value = call.getOperand(0);
    auto *conversion = dyn_cast<PtrToIntOperator>(value);
    Note note{static_cast<OpenMPNote>(kind), firstBranch,
              conversion ? conversion->getPointerOperand() : value};
    for (const unsigned index : seq<unsigned>(firstBranch, branches.size()))
      if (dominators.dominates(branches[index]->getSuccessor(0),
                               call.getParent()))
        note.choice = index;
    // Inside a nest, a twin's variables belong to one iteration of that.
    if (const Loop *owner = loops.getLoopFor(owners[note.choice]);
        owner && !owner->contains(&call))
      notes.push_back(note);
    call.eraseFromParent();
    if (auto *instruction = dyn_cast<PtrToIntInst>(value))
      instruction->eraseFromParent();
  }
}

Value *OpenMPChoices::orderOf(const LoopSite &site) const {
  for (const Note &note : notes)
    if (note.kind == OpenMPNote::InOrder && owners[note.choice] == site.header)
      return note.value;
  return nullptr;
}

BitVector OpenMPChoices::twinsIn(ArrayRef<ExtractedNest> nests) const {
  BitVector twins(size());
  for (auto [index, owner] : enumerate(owners))
    twins[index] = any_of(nests, [&](const ExtractedNest &nest) {
      return nest.site.header == owner;
    });
  return twins;
}

/// Whether it is a whole nest, with no other choice or attribute inside.
bool OpenMPChoices::isPlainTwin(unsigned index) const {
  BranchInst *branch = branches[index];
  const DominatorTree dominators(*branch->getFunction());
  return count(owners, owners[index]) == 1 &&
         hostRunOf(branch) == HostRun::Threads &&
         dominators.dominates(branch->getSuccessor(0), owners[index]) &&
         none_of(*branch->getFunction(), [&](const BasicBlock &block) {
           const auto mark = loopMarkOf(*block.getTerminator());
           return mark && mark->model != Model::OpenMP &&
                  dominators.dominates(branch->getSuccessor(0), &block);
         });
}

void OpenMPChoices::connectThreads(LoopSite &site) const {
  if (const auto found = threaded.find(site.header); found != threaded.end())
    site.wantsThreads = found->second.connect();
}

void OpenMPChoices::settle(const BitVector &keepsTwin, bool keepsThreads) {
  for (const unsigned index : keepsTwin.set_bits())
    if (keepsThreads && isPlainTwin(index))
      if (const auto loop = ThreadedLoop::setAside(*branches[index]))
        threaded.try_emplace(owners[index], *loop);
  SetVector<Function *> functions;
  for (auto [index, branch] : enumerate(branches)) {
    functions.insert(branch->getFunction());
    Instruction *annotation = annotationOf(branch);
    auto *test = cast<Instruction>(branch->getCondition());
    branch->setCondition(
        keepsThreads && keepsTwin[index] && hostRunOf(branch) == HostRun::Team
            ? isOnlyThread(*branch)
            : ConstantInt::getBool(module.getContext(), keepsTwin[index]));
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
          isOutlined(function)) {
        function.eraseFromParent();
        again = true;
      }
}

} // namespace tornado
