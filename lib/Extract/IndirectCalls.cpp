#include "IndirectCalls.h"

#include "Steps.h"

#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace tornado::extract {

static constexpr StringLiteral slotAttr = "tornado-slot";

/// Clang's code is `call (load (gep (load object), slot))`, and keeps any other
/// function's pointer in a variable, a member or an array.
static std::int64_t slotOf(const CallBase &call) {
  if (std::int64_t slot = 0;
      to_integer(call.getFnAttr(slotAttr).getValueAsString(), slot))
    return slot;
  const auto *pointer = dyn_cast<LoadInst>(call.getCalledOperand());
  const auto *entry =
      pointer ? dyn_cast<GetElementPtrInst>(pointer->getPointerOperand())
              : nullptr;
  return entry && entry->getName().starts_with("vfn") &&
                 entry->hasAllConstantIndices()
             ? cast<ConstantInt>(entry->getOperand(1))->getSExtValue()
             : -1;
}

void noteSlots(Function &function) {
  for (Instruction &instruction : instructions(function))
    if (auto *call = dyn_cast<CallBase>(&instruction);
        call && call->isIndirectCall() && !call->hasFnAttr(slotAttr))
      call->addFnAttr(
          Attribute::get(call->getContext(), slotAttr, itostr(slotOf(*call))));
}

static bool isTableOfVirtuals(const GlobalVariable &global) {
  return global.getName().starts_with("_ZTV") ||
         global.getName().starts_with("_ZTC");
}

/// Whether the program may keep this use's value as a pointer to a function.
static bool takesAddress(const Use &use) {
  const User *user = use.getUser();
  if (const auto *global = dyn_cast<GlobalVariable>(user))
    return !isTableOfVirtuals(*global) &&
           !global->getName().starts_with("llvm.");
  if (const auto *call = dyn_cast<CallBase>(user))
    return !call->isCallee(&use) &&
           !call->getCalledOperand()->getName().starts_with("__");
  if (isa<Constant>(user))
    return !isa<Function>(user) && any_of(user->uses(), takesAddress);
  return !isa<ICmpInst>(user);
}

void Dispatchers::findTargets() {
  targets.emplace();
  auto add = [&](Function *target, std::int64_t slot) {
    (*targets)[{target->getFunctionType(), slot}].push_back(target);
  };
  for (Module *file : definitions.files()) {
    for (Function &function : *file)
      if (any_of(function.uses(), takesAddress))
        add(&function, -1);
    for (GlobalVariable &global : file->globals()) {
      if (!isTableOfVirtuals(global) || !global.hasInitializer())
        continue;
      for (Value *table : global.getInitializer()->operands()) {
        // Offsets and the type's description come before the first function.
        std::int64_t slot = -1;
        for (Value *entry : cast<Constant>(table)->operands()) {
          auto *target =
              dyn_cast<Function>(entry->stripPointerCastsAndAliases());
          slot += target || slot >= 0;
          if (target)
            add(target, slot);
        }
      }
    }
  }
}

/// A function that no loop is meant to call must not get one refused.
bool Dispatchers::canRun(Function &target) {
  SmallSetVector<Function *, 32> reached;
  reached.insert(&target);
  for (std::size_t next = 0; next < reached.size(); ++next) {
    Function *body = definitions.of(*reached[next]);
    if (!body && !isBuiltIn(*reached[next]))
      return false;
    if (!body)
      continue;
    if (any_of(instructions(body),
               [](Instruction &each) { return each.isVolatile(); }))
      return false;
    for (CallBase *call : callsOf(*body)) {
      if (call->isInlineAsm() ||
          call->getIntrinsicID() == Intrinsic::threadlocal_address)
        return false;
      if (Function *callee = calleeOf(*call))
        reached.insert(callee);
    }
  }
  return !target.doesNotReturn() && !target.isVarArg() &&
         !target.getName().starts_with("omp_");
}

static Function *buildDispatcher(FunctionType *type,
                                 ArrayRef<Function *> targets) {
  LLVMContext &context = type->getContext();
  SmallVector<Type *> parameters{PointerType::getUnqual(context)};
  append_range(parameters, type->params());
  Function *dispatcher = Function::Create(
      FunctionType::get(type->getReturnType(), parameters, false),
      GlobalValue::ExternalLinkage, "tornado.dispatch",
      targets.front()->getParent());
  dispatcher->addFnAttr(dispatchesAttr);
  IRBuilder<> builder(BasicBlock::Create(context, "", dispatcher));
  Value *isKnown = builder.getFalse();
  const auto matches = map_to_vector(targets, [&](Function *target) {
    Value *match = builder.CreateICmpEQ(dispatcher->getArg(0), target);
    isKnown = builder.CreateOr(match, isKnown);
    return match;
  });
  createCheck(builder, isKnown, Ending::Declined,
              "it calls, through a pointer, a function that the compiler did "
              "not see or that no device can run");
  const SmallVector<Value *> arguments(
      make_pointer_range(drop_begin(dispatcher->args())));
  for (auto [target, match] : zip(targets, matches)) {
    BasicBlock *next = nullptr;
    if (target != targets.back()) {
      BasicBlock *own = BasicBlock::Create(context, "", dispatcher);
      next = BasicBlock::Create(context, "", dispatcher);
      builder.CreateCondBr(match, own, next);
      builder.SetInsertPoint(own);
    }
    CallInst *call = builder.CreateCall(target, arguments);
    call->setAttributes(target->getAttributes().removeFnAttributes(context));
    builder.CreateRet(call->getType()->isVoidTy() ? nullptr : call);
    if (next)
      builder.SetInsertPoint(next);
  }
  return dispatcher;
}

Function *Dispatchers::of(CallBase &call) {
  if (!call.isIndirectCall())
    return nullptr;
  const Kind kind{call.getFunctionType(), slotOf(call)};
  if (const auto known = dispatchers.find(kind); known != dispatchers.end())
    return known->second;
  if (!targets)
    findTargets();
  SmallSetVector<Function *, 8> runnable;
  for (Function *foreign : (*targets)[kind])
    if (auto *target = cast<Function>(definitions.import(foreign));
        canRun(*target))
      runnable.insert(target);
  return dispatchers[kind] =
             runnable.empty()
                 ? nullptr
                 : buildDispatcher(kind.first, runnable.getArrayRef());
}

bool Dispatchers::redirectCalls(Function &function) {
  bool changed = false;
  for (CallBase *call : callsOf(function))
    if (Function *dispatcher = of(*call)) {
      SmallVector<Value *> arguments{call->getCalledOperand()};
      append_range(arguments, call->args());
      call->replaceAllUsesWith(
          IRBuilder<>(call).CreateCall(dispatcher, arguments));
      call->eraseFromParent();
      changed = true;
    }
  return changed;
}

} // namespace tornado::extract
