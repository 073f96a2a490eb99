// Paths that end the program, and code that only a host can run.
//
//   if (bad) { report(); abort(); } rest   ==>   check(!bad); rest

#include "Steps.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace tornado::extract {
namespace {

void removeDoomedEdges(Instruction *branch,
                       const SmallPtrSetImpl<BasicBlock *> &returning) {
  BasicBlock *block = branch->getParent();
  BasicBlock *survivor = *find_if(successors(branch), [&](BasicBlock *next) {
    return returning.contains(next);
  });
  IRBuilder<> builder(branch);
  auto avoids = [&](unsigned edge) -> Value * {
    if (auto *twoWay = dyn_cast<BranchInst>(branch))
      return edge ? twoWay->getCondition()
                  : builder.CreateNot(twoWay->getCondition());
    auto *choice = cast<SwitchInst>(branch);
    Value *matches = builder.getFalse();
    for (const auto &option : choice->cases())
      if (edge == 0 || option.getSuccessorIndex() == edge)
        matches = builder.CreateOr(
            builder.CreateICmpEQ(choice->getCondition(), option.getCaseValue()),
            matches);
    return edge == 0 ? matches : builder.CreateNot(matches);
  };
  for (unsigned edge = 0; edge < branch->getNumSuccessors(); ++edge) {
    BasicBlock *doomed = branch->getSuccessor(edge);
    if (returning.contains(doomed))
      continue;
    if (const End end = findEnd(doomed, builder); !end.reason.empty())
      createMarker(builder, Marker::Check, builder.getVoidTy(),
                   {avoids(edge),
                    builder.getInt32(static_cast<unsigned>(end.ending)),
                    end.status ? end.status : builder.getInt32(0)},
                   end.reason)
          ->setDebugLoc(end.place);
    doomed->removePredecessor(block);
    for (PHINode &phi : survivor->phis())
      phi.addIncoming(phi.getIncomingValueForBlock(block), block);
    branch->setSuccessor(edge, survivor);
  }
  ConstantFoldTerminator(block);
}

bool isInstrumentationCall(const Instruction &instruction) {
  const auto *call = dyn_cast<CallBase>(&instruction);
  return call && (isa<InstrProfInstBase>(call) ||
                  call->getCalledOperand()->getName().starts_with("__ubsan_") ||
                  call->getIntrinsicID() == Intrinsic::ubsantrap);
}

} // namespace

void convertTraps(Function &function) {
  for (BasicBlock &block : function)
    if (auto *invoke = dyn_cast<InvokeInst>(block.getTerminator()))
      changeToCall(invoke);
  removeUnreachableBlocks(function);

  SmallPtrSet<BasicBlock *, 32> returning;
  for (BasicBlock &block : function)
    if (isa<ReturnInst>(block.getTerminator()))
      returning.insert_range(inverse_depth_first(&block));
  for (BasicBlock &block : function) {
    Instruction *branch = block.getTerminator();
    if (returning.contains(&block) && isa<BranchInst, SwitchInst>(branch) &&
        !all_of(successors(branch),
                [&](BasicBlock *next) { return returning.contains(next); }))
      removeDoomedEdges(branch, returning);
  }
  removeUnreachableBlocks(function);
}

void leaveAtEveryTrap(Function &function) {
  const Loops loops(function);
  IRBuilder<> builder(function.getContext());
  for (Instruction &instruction :
       make_early_inc_range(instructions(function))) {
    const std::optional<Marker> marker = markerOf(&instruction);
    if (marker == Marker::Parallel && loops.outer &&
        instruction.getParent() != loops.outer->getHeader())
      instruction.eraseFromParent();
    else if (marker == Marker::Check &&
             cast<ConstantInt>(instruction.getOperand(1))
                 ->getValue()
                 .ule(static_cast<unsigned>(Ending::Thrown)))
      instruction.setOperand(
          1, builder.getInt32(static_cast<unsigned>(Ending::Left)));
  }
}

void stripInstrumentation(Function &function) {
  SmallVector<Instruction *> dead;
  for (Instruction &instruction : instructions(function)) {
    if (isInstrumentationCall(instruction))
      dead.push_back(&instruction);
    auto *branch = dyn_cast<BranchInst>(&instruction);
    if (!branch || !branch->isConditional() ||
        !branch->hasMetadata(LLVMContext::MD_nosanitize) ||
        none_of(*branch->getSuccessor(1), isInstrumentationCall))
      continue;
    branch->setCondition(ConstantInt::getTrue(function.getContext()));
  }
  for (Instruction *call : dead)
    call->eraseFromParent();

  // The overflow sanitizer replaces signed arithmetic by checked arithmetic.
  for (Instruction &instruction : instructions(function)) {
    auto *part = dyn_cast<ExtractValueInst>(&instruction);
    auto *checked =
        part ? dyn_cast<WithOverflowInst>(part->getAggregateOperand())
             : nullptr;
    if (!checked || !checked->hasMetadata(LLVMContext::MD_nosanitize) ||
        part->getIndices()[0] != 0)
      continue;
    auto *plain =
        BinaryOperator::Create(checked->getBinaryOp(), checked->getLHS(),
                               checked->getRHS(), "", part->getIterator());
    plain->setHasNoSignedWrap(checked->isSigned());
    plain->setDebugLoc(part->getDebugLoc());
    part->replaceAllUsesWith(plain);
  }
}

} // namespace tornado::extract
