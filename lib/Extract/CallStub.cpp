#include "tornado/Extract/Extract.h"

#include "llvm/IR/IRBuilder.h"

using namespace llvm;

namespace tornado {

void callStub(const LoopSite &site, Function &stub) {
  Function &host = *site.header->getParent();
  LLVMContext &context = host.getContext();
  BasicBlock *attempt = BasicBlock::Create(context, "tornado.try", &host);
  BasicBlock *done = BasicBlock::Create(context, "tornado.done", &host);
  for (BasicBlock *entry : site.entries)
    entry->getTerminator()->replaceSuccessorWith(site.header, attempt);

  IRBuilder<> before(attempt), after(done);
  before.SetCurrentDebugLocation(site.location);
  after.SetCurrentDebugLocation(site.location);
  SmallVector<Value *> arguments;
  for (auto [input, parameter] : zip(site.inputs, stub.args())) {
    Value *value = input.value;
    if (input.passing != LoopSite::Passing::Direct) {
      Type *type = cast<AllocaInst>(input.value)->getAllocatedType();
      value = before.CreateLoad(type, input.value);
      // The variable may not be initialised yet.
      value = before.CreateFreeze(value);
      if (input.passing == LoopSite::Passing::Copy) {
        Value *copy =
            IRBuilder<>(&host.getEntryBlock().front()).CreateAlloca(type);
        before.CreateStore(value, copy);
        after.CreateStore(after.CreateLoad(type, copy), input.value);
        value = copy;
      }
    }
    arguments.push_back(
        value->getType()->isIntegerTy()
            ? before.CreateZExt(value, parameter.getType())
            : before.CreateBitOrPointerCast(value, parameter.getType()));
  }
  before.CreateCondBr(before.CreateCall(&stub, arguments), done, site.header);
  after.CreateBr(site.exit);
}

} // namespace tornado
