// What a path that never returns does to the program.

#include "Steps.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace tornado::extract {
namespace {

/// Wrappers such as `fatal(message)` are seldom nested deeper.
constexpr std::size_t maxCalls = 4;

End describe(const CallBase &call) {
  const StringRef callee = call.getCalledOperand()->getName();
  StringRef condition;
  if (callee == leaveName)
    return {"'break' or 'return'", Ending::Left};
  if (callee == "tornado_trap_exhausted")
    return {"it allocates more than a device has room for", Ending::Exhausted};
  if (callee == "tornado_trap_declined" &&
      getConstantStringInfo(call.getArgOperand(0), condition))
    return {condition.str(), Ending::Declined};
  if (callee.contains("assert"))
    return {callee == "__assert_fail" &&
                    getConstantStringInfo(call.getArgOperand(0), condition)
                ? ("assertion '" + condition + "' failed").str()
                : "an assertion failed",
            Ending::Abort};
  if (callee.contains("throw"))
    return {"an exception was thrown", Ending::Thrown};
  if (callee == "_ZSt9terminatev")
    return {"std::terminate() was called", Ending::Abort};
  const Ending ending = StringSwitch<Ending>(callee)
                            .Case("abort", Ending::Abort)
                            .Case("exit", Ending::Exit)
                            .Case("quick_exit", Ending::QuickExit)
                            .Cases({"_exit", "_Exit"}, Ending::ImmediateExit)
                            .Default(Ending::Thrown);
  return {ending == Ending::Thrown ? "a function that never returns was called"
                                   : (callee + "() was called").str(),
          ending};
}

SmallVector<CallBase *> finalCallsFrom(BasicBlock *start) {
  SmallVector<CallBase *> calls;
  for (BasicBlock *block : depth_first(start))
    for (Instruction &instruction : *block)
      if (auto *call = dyn_cast<CallBase>(&instruction);
          call && call->doesNotReturn() &&
          call->getCalledOperand()->getName() != "__clang_call_terminate")
        calls.push_back(call);
  return calls;
}

/// Computes the argument of `exit` ahead of the path that leads there.
class StatusBuilder {
public:
  StatusBuilder(BasicBlock *start, ArrayRef<CallBase *> calls,
                IRBuilderBase &builder)
      : path(from_range, depth_first(start)), calls(calls), builder(builder) {}

  /// Null unless it follows from variables by arithmetic.
  Value *build(Value *value) {
    if (auto *parameter = dyn_cast<Argument>(value))
      for (CallBase *call : calls)
        if (call->getCalledFunction() == parameter->getParent())
          return build(call->getArgOperand(parameter->getArgNo()));
    auto *instruction = dyn_cast<Instruction>(value);
    if (!instruction || !isOnPath(*instruction))
      return value;
    if (auto *load = dyn_cast<LoadInst>(value)) {
      Value *variable = load->getPointerOperand();
      if (!isa<AllocaInst, GlobalVariable>(variable))
        return nullptr;
      SmallVector<StoreInst *> stores;
      for (User *user : variable->users())
        if (auto *store = dyn_cast<StoreInst>(user); store && isOnPath(*store))
          stores.push_back(store);
      if (!stores.empty())
        return stores.size() == 1 && ++forwarded <= 2 * maxCalls &&
                       stores[0]->getValueOperand()->getType() ==
                           load->getType()
                   ? build(stores[0]->getValueOperand())
                   : nullptr;
    } else if (!isa<CastInst, CmpInst, SelectInst, BinaryOperator>(value) ||
               !isSafeToSpeculativelyExecute(instruction)) {
      return nullptr;
    }
    SmallVector<Value *> operands;
    for (Value *operand : instruction->operands())
      if (!operands.emplace_back(build(operand)))
        return nullptr;
    Instruction *copy = instruction->clone();
    for (auto [use, operand] : zip(copy->operands(), operands))
      use = operand;
    return builder.Insert(copy);
  }

private:
  bool isOnPath(const Instruction &instruction) const {
    return path.contains(instruction.getParent()) ||
           any_of(calls, [&](CallBase *call) {
             return call->getCalledFunction() == instruction.getFunction();
           });
  }

  const SmallPtrSet<const BasicBlock *, 8> path;
  ArrayRef<CallBase *> calls;
  IRBuilderBase &builder;
  std::size_t forwarded = 0;
};

} // namespace

End findEnd(BasicBlock *start, IRBuilderBase &builder) {
  SmallVector<CallBase *> ends = finalCallsFrom(start), chain;
  if (ends.empty()) {
    End end;
    for (BasicBlock *block : depth_first(start))
      if (block->getTerminator()->hasMetadata(LLVMContext::MD_loop))
        end = {.reason = "an endless loop was entered",
               .place = block->getTerminator()->getDebugLoc()};
    return end;
  }
  End end = describe(*ends.front());
  end.place = ends.front()->getDebugLoc();
  while (ends.size() == 1 && chain.size() < maxCalls) {
    Function *callee = chain.emplace_back(ends.front())->getCalledFunction();
    if (callee && !callee->isDeclaration()) {
      ends = finalCallsFrom(&callee->getEntryBlock());
      continue;
    }
    const End last = describe(*chain.back());
    Value *status = last.ending > Ending::Abort && last.ending < Ending::Thrown
                        ? StatusBuilder(start, chain, builder)
                              .build(chain.back()->getArgOperand(0))
                        : builder.getInt32(0);
    return {last.reason, status ? last.ending : Ending::Thrown, status,
            end.place};
  }
  if (end.ending != Ending::Abort)
    end.ending = Ending::Thrown;
  return end;
}

} // namespace tornado::extract
