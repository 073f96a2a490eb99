// Makes the host code try a stub before its original loops.

#include "tornado/Extract/LoopRun.h"
#include "tornado/Version.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace tornado {

using Passing = LoopSite::Passing;

/// The abi::Loop that a stub launches.
static Value *tableOf(Function &stub) {
  for (Instruction &instruction : instructions(stub))
    if (auto *call = dyn_cast<CallBase>(&instruction);
        call &&
        call->getCalledOperand()->getName() == TORNADO_SYMBOL(tornado_launch))
      return call->getArgOperand(0);
  llvm_unreachable("every stub launches");
}

/// Tells the runtime when the original loop ends, unless it has no use for
/// that. Returns that call.
static CallInst *reportEnd(const LoopSite &site, Value *table) {
  Function &host = *site.header->getParent();
  Module &module = *host.getParent();
  BasicBlock *end = BasicBlock::Create(host.getContext(), "tornado.end", &host),
             *report =
                 BasicBlock::Create(host.getContext(), "tornado.report", &host);
  site.test->getTerminator()->replaceSuccessorWith(site.exit, end);
  IRBuilder<> builder(end);
  builder.SetCurrentDebugLocation(site.location);
  LoadInst *smallWork =
      builder.CreateLoad(builder.getInt64Ty(),
                         builder.CreateThreadLocalAddress(module.getNamedValue(
                             TORNADO_SYMBOL(tornado_small_work))));
  builder.CreateCondBr(builder.CreateIsNull(smallWork), report, site.exit);
  builder.SetInsertPoint(report);
  CallInst *call = builder.CreateCall(
      module.getOrInsertFunction(TORNADO_SYMBOL(tornado_compare),
                                 builder.getVoidTy(), builder.getPtrTy()),
      table);
  call->setDoesNotThrow();
  builder.CreateBr(site.exit);
  return call;
}

/// Where a stub that declines goes, if OpenMP's threads may take its loop.
static BasicBlock *offerThreads(const LoopSite &site, Value *table) {
  Function &host = *site.header->getParent();
  IRBuilder<> builder(
      BasicBlock::Create(host.getContext(), "tornado.threads", &host));
  builder.SetCurrentDebugLocation(site.location);
  CallInst *call =
      builder.CreateCall(host.getParent()->getOrInsertFunction(
                             TORNADO_SYMBOL(tornado_takes_threads),
                             builder.getInt1Ty(), builder.getPtrTy()),
                         table);
  call->addRetAttr(Attribute::ZExt);
  call->setDoesNotThrow();
  builder.CreateStore(call, site.wantsThreads);
  builder.CreateCondBr(call, site.exit, site.header);
  return builder.GetInsertBlock();
}

/// Leaves the builder's block for the original loop unless an integer is zero,
/// and goes on in a new one if it is.
static void skipIf(IRBuilder<> &builder, Value *condition, BasicBlock *loop) {
  Function &host = *loop->getParent();
  BasicBlock *next =
      BasicBlock::Create(host.getContext(), "tornado.try", &host);
  builder.CreateCondBr(builder.CreateIsNotNull(condition), loop, next);
  builder.SetInsertPoint(next);
}

static Value *isInThreadTeam(IRBuilder<> &builder) {
  CallInst *call = builder.CreateCall(
      builder.GetInsertBlock()->getModule()->getOrInsertFunction(
          "omp_in_parallel", builder.getInt32Ty()));
  call->setDoesNotThrow();
  return call;
}

static Value *extendSearch(IRBuilder<> &builder, bool starts) {
  CallInst *call = builder.CreateCall(
      builder.GetInsertBlock()->getModule()->getOrInsertFunction(
          TORNADO_SYMBOL(tornado_extend_search), builder.getInt32Ty(),
          builder.getInt32Ty()),
      builder.getInt32(starts));
  call->setDoesNotThrow();
  return builder.CreateIsNotNull(call);
}

/// Goes on in a new block, from which each stretch of a search starts.
static BasicBlock *startSearch(IRBuilder<> &builder) {
  extendSearch(builder, /*starts=*/true);
  BasicBlock *again = BasicBlock::Create(builder.getContext(), "tornado.search",
                                         builder.GetInsertBlock()->getParent());
  builder.CreateBr(again);
  builder.SetInsertPoint(again);
  return again;
}

static void addArgument(IRBuilder<> &builder, Function &stub, Value *value,
                        SmallVectorImpl<Value *> &arguments) {
  Type *parameter = stub.getArg(arguments.size())->getType();
  if (value->getType()->is16bitFPTy())
    value = builder.CreateBitCast(value, builder.getInt16Ty());
  arguments.push_back(value->getType()->isIntegerTy()
                          ? builder.CreateZExt(value, parameter)
                          : builder.CreateBitOrPointerCast(value, parameter));
}

void callInstead(const LoopSite &site, Function &stub) {
  Function &task = *site.task;
  for (BasicBlock &block : task)
    block.dropAllReferences();
  while (!task.empty())
    task.front().eraseFromParent();
  IRBuilder<> builder(BasicBlock::Create(task.getContext(), "", &task));
  builder.SetCurrentDebugLocation(site.location);
  SmallVector<Value *> arguments;
  for (const LoopSite::Input &input : site.inputs)
    addArgument(builder, stub, input.value, arguments);
  builder.CreateCall(&stub, arguments);
  builder.CreateRetVoid();
}

void LoopRun::callStub(Function &stub) {
  const LoopSite &first = *sites.front();
  Function &host = *first.header->getParent();
  LLVMContext &context = host.getContext();
  BasicBlock *attempt = BasicBlock::Create(context, "tornado.try", &host);
  BasicBlock *done = BasicBlock::Create(context, "tornado.done", &host);
  // An earlier stub goes on to the loop when it declines.
  for (BasicBlock *entry : to_vector(predecessors(first.header)))
    if (!is_contained(first.latches, entry))
      entry->getTerminator()->replaceSuccessorWith(first.header, attempt);

  IRBuilder<> before(attempt), after(done);
  before.SetCurrentDebugLocation(first.location);
  after.SetCurrentDebugLocation(first.location);
  BasicBlock *again = first.isSearch ? startSearch(before) : nullptr;
  if (any_of(sites, [](const LoopSite *site) {
        return site->mark.claim == Claim::Exclusive;
      }))
    skipIf(before, isInThreadTeam(before), first.header);
  if (first.inOrder)
    skipIf(before, first.inOrder, first.header);
  CallInst *end = sites.size() == 1 && first.mark.model != Model::Follower
                      ? reportEnd(first, tableOf(stub))
                      : nullptr;
  SmallVector<Value *> arguments;
  for (const unsigned site : seq<unsigned>(sites.size())) {
    for (const Instruction *instruction : leads[site])
      after.Insert(instruction->clone());
    for (const auto &[input, known, owner] : inputs) {
      if (owner != site)
        continue;
      Value *value = input.value;
      if (input.passing != Passing::Direct) {
        Type *type = cast<AllocaInst>(input.value)->getAllocatedType();
        // The variable may not be initialised yet.
        value = known
                    ? known
                    : before.CreateFreeze(before.CreateLoad(type, input.value));
        if (input.passing == Passing::Copy) {
          Value *copy =
              IRBuilder<>(&host.getEntryBlock().front()).CreateAlloca(type);
          before.CreateStore(value, copy);
          after.CreateStore(after.CreateLoad(type, copy), input.value);
          if (end) {
            IRBuilder<> ending(end);
            ending.CreateStore(ending.CreateLoad(type, input.value), copy);
          }
          value = copy;
        }
      }
      addArgument(before, stub, value, arguments);
    }
  }
  before.CreateCondBr(before.CreateCall(&stub, arguments), done,
                      sites.size() == 1 && first.wantsThreads
                          ? offerThreads(first, tableOf(stub))
                          : first.header);
  if (again)
    after.CreateCondBr(extendSearch(after, /*starts=*/false), again,
                       first.header);
  else
    after.CreateBr(sites.back()->exit);
}

} // namespace tornado
