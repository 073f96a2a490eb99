// A stub that leaves its loop to OpenMP's threads skips it. The rest of the
// twin then changes nothing, and the original runs after that.

#include "tornado/Extract/OpenMP.h"
#include "tornado/Support/Compilation.h"
#include "tornado/Version.h"

#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/CodeExtractor.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace tornado {

/// Null unless control leaves the blocks for just one other.
static BasicBlock *exitOf(ArrayRef<BasicBlock *> blocks) {
  SmallSetVector<BasicBlock *, 2> exits;
  for (BasicBlock *block : blocks)
    for (BasicBlock *next : successors(block))
      if (!is_contained(blocks, next))
        exits.insert(next);
  return exits.size() == 1 && !exits[0]->isEHPad() && exits[0]->phis().empty()
             ? exits[0]
             : nullptr;
}

std::optional<ThreadedLoop> ThreadedLoop::setAside(BranchInst &choice) {
  Function &host = *choice.getFunction();
  SmallVector<BasicBlock *> blocks;
  DominatorTree(host).getDescendants(choice.getSuccessor(1), blocks);
  ThreadedLoop loop;
  loop.join = exitOf(blocks);
  CodeExtractor extractor(blocks, nullptr, false, nullptr, nullptr, nullptr,
                          false, /*AllowAlloca=*/true);
  if (!loop.join || !extractor.isEligible() || pred_size(loop.join) != 2)
    return std::nullopt;
  loop.function = extractor.extractCodeRegion(CodeExtractorAnalysisCache(host));
  if (!loop.function)
    return std::nullopt;
  // The block may lead into another loop, whose site will name it.
  loop.join->splitBasicBlock(loop.join->begin());
  auto *call = cast<CallInst>(loop.function->user_back());
  append_range(loop.arguments, call->args());
  loop.location = call->getDebugLoc();
  call->eraseFromParent();
  loop.function->setName("tornado.threads");
  loop.function->removeFnAttr(Attribute::AlwaysInline);
  loop.function->addFnAttr(Attribute::NoInline);
  loop.function->addFnAttr(generatedAttr);
  return loop;
}

Value *ThreadedLoop::connect() const {
  IRBuilder<> top(&join->getParent()->getEntryBlock().front());
  AllocaInst *flag = top.CreateAlloca(top.getInt1Ty());
  top.CreateStore(top.getFalse(), flag);
  IRBuilder<> builder(&join->front());
  builder.SetInsertPoint(
      SplitBlockAndInsertIfThen(builder.CreateLoad(builder.getInt1Ty(), flag),
                                builder.GetInsertPoint(), false));
  builder.SetCurrentDebugLocation(location);
  builder.CreateStore(builder.getFalse(), flag);

  // Threads share a copy of a scalar, so that it can stay in a register.
  SmallVector<Value *> passed = arguments;
  SmallVector<std::pair<AllocaInst *, AllocaInst *>> copies;
  for (Value *&argument : passed)
    if (auto *variable = dyn_cast<AllocaInst>(argument);
        variable && variable->getAllocatedType()->isSingleValueType() &&
        !variable->isArrayAllocation() && isAllocaPromotable(variable)) {
      auto *copy = cast<AllocaInst>(top.Insert(variable->clone()));
      copies.emplace_back(variable, copy);
      argument = copy;
    }
  auto assign = [&](AllocaInst *to, AllocaInst *from) {
    builder.CreateStore(builder.CreateLoad(from->getAllocatedType(), from), to);
  };
  for (const auto &[variable, copy] : copies) {
    builder.CreateLifetimeStart(copy);
    assign(copy, variable);
  }
  builder.CreateCall(function, passed);
  for (const auto &[variable, copy] : copies) {
    assign(variable, copy);
    builder.CreateLifetimeEnd(copy);
  }
  builder
      .CreateCall(function->getParent()->getOrInsertFunction(
                      TORNADO_SYMBOL(tornado_compare), builder.getVoidTy(),
                      builder.getPtrTy()),
                  ConstantPointerNull::get(builder.getPtrTy()))
      ->setDoesNotThrow();
  return flag;
}

} // namespace tornado
