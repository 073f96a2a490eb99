#include "tornado/Extract/Extract.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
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

/// The abi::Loop that a stub launches.
static Value *tableOf(Function &stub) {
  for (Instruction &instruction : instructions(stub))
    if (auto *call = dyn_cast<CallBase>(&instruction);
        call && call->getCalledOperand()->getName() == "tornado_launch")
      return call->getArgOperand(0);
  llvm_unreachable("every stub launches");
}

/// Tells the runtime when the original loop ends. Returns that call.
static CallInst *reportEnd(const LoopSite &site, Value *table) {
  Function &host = *site.header->getParent();
  IRBuilder<> builder(
      BasicBlock::Create(host.getContext(), "tornado.end", &host));
  builder.SetCurrentDebugLocation(site.location);
  site.test->getTerminator()->replaceSuccessorWith(site.exit,
                                                   builder.GetInsertBlock());
  FunctionCallee compare = host.getParent()->getOrInsertFunction(
      "tornado_compare", builder.getVoidTy(), builder.getPtrTy());
  cast<Function>(compare.getCallee())
      ->setLinkage(GlobalValue::ExternalWeakLinkage);
  CallInst *call = builder.CreateCall(compare, table);
  call->setDoesNotThrow();
  builder.CreateBr(site.exit);
  return call;
}

/// Leaves the builder's block for the original loop if OpenMP threads are
/// running, and goes on in a new one if not.
static void skipInThreadTeam(IRBuilder<> &builder, BasicBlock *loop) {
  Function &host = *loop->getParent();
  CallInst *isInTeam = builder.CreateCall(host.getParent()->getOrInsertFunction(
      "omp_in_parallel", builder.getInt32Ty()));
  isInTeam->setDoesNotThrow();
  BasicBlock *alone =
      BasicBlock::Create(host.getContext(), "tornado.try", &host);
  builder.CreateCondBr(builder.CreateIsNotNull(isInTeam), loop, alone);
  builder.SetInsertPoint(alone);
}

void LoopRun::callStub(Function &stub) {
  const LoopSite &first = *sites.front();
  Function &host = *first.header->getParent();
  LLVMContext &context = host.getContext();
  BasicBlock *attempt = BasicBlock::Create(context, "tornado.try", &host);
  BasicBlock *done = BasicBlock::Create(context, "tornado.done", &host);
  // An earlier stub goes on to the loop when it declines.
  for (BasicBlock *entry : to_vector(predecessors(first.header)))
    if (is_contained(first.entries, entry) ||
        entry->getName().starts_with("tornado.try"))
      entry->getTerminator()->replaceSuccessorWith(first.header, attempt);

  IRBuilder<> before(attempt), after(done);
  before.SetCurrentDebugLocation(first.location);
  after.SetCurrentDebugLocation(first.location);
  if (any_of(sites, [](const LoopSite *site) {
        return site->mark == LoopMark::OpenMPWithAtomics;
      }))
    skipInThreadTeam(before, first.header);
  CallInst *end = sites.size() == 1 ? reportEnd(first, tableOf(stub)) : nullptr;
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
      Type *parameter = stub.getArg(arguments.size())->getType();
      arguments.push_back(
          value->getType()->isIntegerTy()
              ? before.CreateZExt(value, parameter)
              : before.CreateBitOrPointerCast(value, parameter));
    }
  }
  before.CreateCondBr(before.CreateCall(&stub, arguments), done, first.header);
  after.CreateBr(sites.back()->exit);
}

} // namespace tornado
