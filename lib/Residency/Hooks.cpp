#include "Hooks.h"
#include "tornado/Residency/Residency.h"
#include "tornado/Support/SourcePath.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/xxhash.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace tornado::residency {

static GlobalVariable *threadVariable(Module &module) {
  constexpr StringLiteral name = TORNADO_SYMBOL(tornado_thread);
  GlobalVariable *variable = module.getNamedGlobal(name);
  if (variable)
    return variable;
  Type *type = ArrayType::get(Type::getInt64Ty(module.getContext()),
                              sizeof(abi::Thread) / sizeof(abi::U64));
  variable =
      new GlobalVariable(module, type, false, GlobalValue::WeakAnyLinkage,
                         Constant::getNullValue(type), name, nullptr,
                         GlobalValue::GeneralDynamicTLSModel);
  variable->setComdat(module.getOrInsertComdat(name));
  variable->setDSOLocal(module.getPICLevel() == PICLevel::NotPIC ||
                        module.getPIELevel() != PIELevel::Default);
  return variable;
}

static Function *threadAccessor(Module &module) {
  constexpr StringLiteral name = TORNADO_SYMBOL(tornado_thread_address);
  if (Function *known = module.getFunction(name))
    return known;
  IRBuilder<> builder(module.getContext());
  Function *function = Function::createWithDefaultAttr(
      FunctionType::get(builder.getPtrTy(), false),
      GlobalValue::LinkOnceODRLinkage, 0, name, &module);
  function->setVisibility(GlobalValue::HiddenVisibility);
  function->setComdat(module.getOrInsertComdat(name));
  builder.SetInsertPoint(BasicBlock::Create(module.getContext(), "", function));
  builder.CreateRet(builder.CreateThreadLocalAddress(threadVariable(module)));
  return function;
}

Value *HookBuilder::field(std::size_t offset) {
  Function *function = GetInsertBlock()->getParent();
  GlobalVariable *variable = threadVariable(*function->getParent());
  if (variable->isDSOLocal())
    return CreatePtrAdd(CreateThreadLocalAddress(variable), getInt64(offset));
  // In a shared library the address costs a call, so it is found only once.
  BasicBlock &entry = function->getEntryBlock();
  Instruction *address = &*entry.getFirstNonPHIOrDbgOrAlloca();
  if (!isa<IntrinsicInst>(address) || address->getOperand(0) != variable)
    address = IRBuilder<>(address).CreateThreadLocalAddress(variable);
  return CreatePtrAdd(address, getInt64(offset));
}

Instruction *HookBuilder::after(CallBase &call) {
  auto *invoke = dyn_cast<InvokeInst>(&call);
  return invoke ? &*SplitEdge(invoke->getParent(), invoke->getNormalDest())
                        ->getFirstInsertionPt()
                : call.getNextNode();
}

void HookBuilder::shield(CallBase &call) {
  HookBuilder before(&call);
  Value *address = before.field(offsetof(abi::Thread, holds));
  Value *holds = before.CreateLoad(before.getInt64Ty(), address);
  before.CreateStore(before.CreateShl(holds, 1), address, /*isVolatile=*/true);
  HookBuilder(after(call)).CreateStore(holds, address, /*isVolatile=*/true);
}

void HookBuilder::recover() {
  branchOn(holds());
  CreateStore(getInt64(1), field(offsetof(abi::Thread, holds)));
  release();
}

Value *HookBuilder::holds() {
  return CreateIsNotNull(
      CreateLoad(getInt64Ty(), field(offsetof(abi::Thread, holds))));
}

void HookBuilder::setToken(Value *function) {
  CreateStore(function, field(offsetof(abi::Thread, token)));
}

Value *HookBuilder::takeToken(Value *function) {
  Value *token = CreateLoad(getPtrTy(), field(offsetof(abi::Thread, token)));
  setToken(ConstantPointerNull::get(getPtrTy()));
  return CreateICmpEQ(token, function);
}

/// The innermost line that is the program's own.
Constant *HookBuilder::site() {
  const DILocation *frame = getCurrentDebugLocation();
  while (frame && frame->getInlinedAt() &&
         (!frame->getLine() || isSystemPath(sourcePath(*frame))))
    frame = frame->getInlinedAt();
  if (!frame || !frame->getLine())
    return ConstantPointerNull::get(getPtrTy());
  const std::string text = (sys::path::filename(frame->getFilename()) + ":" +
                            Twine(frame->getLine()))
                               .str();
  const std::string name = "tornado.site." + utohexstr(xxh3_64bits(text));
  GlobalVariable *known = GetInsertBlock()->getModule()->getNamedGlobal(name);
  if (!known) {
    known = CreateGlobalString(text, name);
    known->setNoSanitizeMetadata();
  }
  return known;
}

Value *HookBuilder::call(std::size_t hook, Type *result,
                         ArrayRef<Value *> given) {
  SmallVector<Value *> arguments(given);
  arguments.push_back(site());
  Value *hooks = CreateLoad(getPtrTy(), field(offsetof(abi::Thread, hooks)));
  const auto types = map_to_vector(
      arguments, [](Value *argument) { return argument->getType(); });
  CallInst *made = CreateCall(
      FunctionType::get(result, types, false),
      CreateLoad(getPtrTy(), CreatePtrAdd(hooks, getInt64(hook))), arguments);
  made->setDoesNotThrow();
  return made;
}

void HookBuilder::release(unsigned keep) {
  call(offsetof(abi::Hooks, release), getVoidTy(), {getInt32(keep)});
}
void HookBuilder::wait() { call(offsetof(abi::Hooks, wait), getVoidTy(), {}); }
void HookBuilder::free(Value *block) {
  call(offsetof(abi::Hooks, free), getVoidTy(), {block});
}

void HookBuilder::useStream(Value *stream) {
  call(offsetof(abi::Hooks, useStream), getVoidTy(), {stream});
}

void HookBuilder::prepare(Value *callee, unsigned keep) {
  call(offsetof(abi::Hooks, prepare), getVoidTy(), {callee, getInt32(keep)});
}

Value *HookBuilder::offer(Value *size, function_ref<Value *()> hook) {
  Instruction *next = &*GetInsertPoint();
  const DebugLoc location = getCurrentDebugLocation();
  BasicBlock *small = GetInsertBlock();
  branchOn(CreateICmpUGE(size, getInt64(abi::leastBulkWrite)));
  SetCurrentDebugLocation(location);
  Value *isDone = CreateIsNotNull(hook());
  BasicBlock *large = GetInsertBlock();
  SetInsertPoint(next);
  PHINode *outcome = CreatePHI(getInt1Ty(), 2);
  outcome->addIncoming(getFalse(), small);
  outcome->addIncoming(isDone, large);
  return outcome;
}

Value *HookBuilder::copy(Value *to, Value *from, Value *size) {
  size = CreateZExt(size, getInt64Ty());
  return offer(size, [&] {
    return call(offsetof(abi::Hooks, copy), getInt32Ty(),
                {CreatePtrToInt(to, getInt64Ty()),
                 CreatePtrToInt(from, getInt64Ty()), size});
  });
}

Value *HookBuilder::fill(Value *to, Value *size, Value *element) {
  const unsigned bits = element->getType()->getScalarSizeInBits();
  size = CreateZExt(size, getInt64Ty());
  return offer(size, [&] {
    return call(
        offsetof(abi::Hooks, fill), getInt32Ty(),
        {CreatePtrToInt(to, getInt64Ty()), size,
         CreateZExt(CreateBitCast(CreateFreeze(element), getIntNTy(bits)),
                    getInt64Ty()),
         getInt32(bits / 8)});
  });
}

Function *HookBuilder::weakHook(StringRef name, ArrayRef<Type *> parameters) {
  auto *hook = cast<Function>(
      GetInsertBlock()
          ->getModule()
          ->getOrInsertFunction(
              name, FunctionType::get(getVoidTy(), parameters, false))
          .getCallee());
  hook->setLinkage(GlobalValue::ExternalWeakLinkage);
  return hook;
}

void HookBuilder::noteHandler(Value *number) {
  Function *hook =
      weakHook(TORNADO_SYMBOL(tornado_note_handler), {getInt32Ty()});
  branchOn(CreateIsNotNull(hook));
  CreateCall(hook, {number})->setDoesNotThrow();
}

static void noteBlock(IRBuilderBase &builder, StringRef symbol, Value *block,
                      Value *size) {
  const FunctionCallee hook =
      builder.GetInsertBlock()->getModule()->getOrInsertFunction(
          symbol, builder.getVoidTy(), builder.getPtrTy(),
          builder.getInt64Ty());
  builder.CreateCall(hook, {block, size})->setDoesNotThrow();
}

void HookBuilder::noteFree(Value *block, Value *size) {
  noteBlock(*this, TORNADO_SYMBOL(tornado_note_free), block, size);
}

void HookBuilder::notePrivate(Value *block, Value *size) {
  noteBlock(*this, TORNADO_SYMBOL(tornado_note_private), block, size);
}

void HookBuilder::message(CallBase &call, bool hasReturned) {
  Function &host = *call.getFunction();
  Function *hook =
      weakHook(TORNADO_SYMBOL(tornado_message),
               {getPtrTy(), getPtrTy(), getInt32Ty(), getInt8Ty()});
  Instruction *present = nullptr, *absent = nullptr;
  SplitBlockAndInsertIfThenElse(CreateIsNotNull(hook), GetInsertPoint(),
                                &present, &absent);
  HookBuilder withoutRuntime(absent);
  withoutRuntime.branchOn(withoutRuntime.holds());
  withoutRuntime.release();

  SetInsertPoint(present);
  Value *words = IRBuilder<>(&host.getEntryBlock().front())
                     .CreateAlloca(getInt64Ty(), getInt32(call.arg_size()));
  for (const Use &argument : call.args())
    CreateStore(
        argument->getType()->isPointerTy()
            ? CreatePtrToInt(argument, getInt64Ty())
            : CreateSExtOrTrunc(argument, getInt64Ty()),
        CreateConstGEP1_32(getInt64Ty(), words, argument.getOperandNo()));
  CallInst *made =
      CreateCall(hook, {CreateGlobalString(calleeOf(call)->getName()), words,
                        getInt32(call.arg_size()), getInt8(hasReturned)});
  made->addParamAttr(3, Attribute::ZExt);
  made->setDoesNotThrow();
}

void HookBuilder::synchronize(bool stores) {
  const bool usesOpenMP =
      GetInsertBlock()->getModule()->getModuleFlag("openmp");
  call(offsetof(abi::Hooks, synchronize), getVoidTy(),
       {getInt32((stores ? abi::Stores : 0) |
                 (usesOpenMP ? abi::ByOpenMP : 0))});
}

Value *HookBuilder::touch(Value *begin, Value *end, abi::Touch how,
                          Value *width, Value *stride) {
  if (GetInsertBlock()->getParent()->hasFnAttribute(generatedAttr) &&
      how <= abi::Touch::Update)
    how = how == abi::Touch::Read ? abi::Touch::ReadForLoop
                                  : abi::Touch::UpdateForLoop;
  Type *gap = StructType::get(getInt64Ty(), getInt64Ty());
  Value *kind = getInt32(static_cast<abi::U32>(how));
  return stride ? call(offsetof(abi::Hooks, touchRuns), gap,
                       {begin, end, width, stride, kind})
                : call(offsetof(abi::Hooks, touch), gap, {begin, end, kind});
}

void HookBuilder::forget(Value *object, std::uint64_t size) {
  Value *begin = CreatePtrToInt(object, getInt64Ty());
  touch(begin, CreateAdd(begin, getInt64(size)), abi::Touch::Free);
}

void HookBuilder::forgetStack(Value *top) {
  touch(CreatePtrToInt(CreateStackSave(), getInt64Ty()),
        CreatePtrToInt(top, getInt64Ty()), abi::Touch::Free);
}

void HookBuilder::branchOn(Value *condition) {
  SetInsertPoint(SplitBlockAndInsertIfThen(
      condition, GetInsertPoint(), false,
      MDBuilder(getContext()).createUnlikelyBranchWeights()));
}

void HookBuilder::check(const Check &check,
                        SmallVectorImpl<AllocaInst *> &variables) {
  // The address of an access that never runs may be poison.
  auto address = [&](Value *pointer) {
    return CreateFreeze(CreatePtrToInt(pointer, getInt64Ty()));
  };
  Value *low = address(check.low);
  Value *begin = CreateAdd(low, getInt64(check.begin));
  Value *end = CreateAdd(check.high == check.low ? low : address(check.high),
                         getInt64(check.end));
  if (Value *size = check.size ? CreateZExt(check.size, getInt64Ty()) : nullptr)
    end = CreateAdd(end, check.count ? CreateMul(size, CreateZExt(check.count,
                                                                  getInt64Ty()))
                                     : size);
  Value *width = nullptr, *stride = nullptr;
  if (check.stride) {
    // A product that overflows is of a loop that ends early, and covers all.
    Value *step = CreateFreeze(check.stride);
    width = CreateSub(end, begin);
    stride = CreateBinaryIntrinsic(Intrinsic::abs, step, getFalse());
    Value *product = CreateBinaryIntrinsic(Intrinsic::umul_with_overflow,
                                           stride, CreateFreeze(check.repeats));
    Value *reach = CreateSelect(CreateExtractValue(product, 1), getInt64(~0ULL),
                                CreateExtractValue(product, 0));
    Value *falls = CreateIsNeg(step);
    begin = CreateSelect(
        falls, CreateBinaryIntrinsic(Intrinsic::usub_sat, begin, reach), begin);
    end = CreateSelect(falls, end,
                       CreateBinaryIntrinsic(Intrinsic::uadd_sat, end, reach));
  }
  if (!check.cachedFrom) {
    touch(begin, end, check.how, width, stride);
    return;
  }

  // The check passes while its range starts less than `room` after `first`.
  IRBuilder<> top(&GetInsertBlock()->getParent()->getEntryBlock().front()),
      start(check.cachedFrom);
  AllocaInst *first = top.CreateAlloca(getInt64Ty()),
             *room = top.CreateAlloca(getInt64Ty());
  variables.append({first, room});
  start.CreateStore(getInt64(0), first);
  start.CreateStore(getInt64(0), room);
  const bool isFixedSize = check.high == check.low && !check.size && !stride;
  Value *origin = CreateLoad(getInt64Ty(), first),
        *limit = CreateLoad(getInt64Ty(), room);
  Value *misses = CreateICmpUGE(CreateSub(begin, origin), limit);
  if (!isFixedSize)
    misses = CreateOr({misses, CreateICmpUGT(CreateSub(end, origin), limit),
                       CreateICmpULT(end, begin)});
  branchOn(misses);
  Value *gap = touch(begin, end, check.how, width, stride);
  origin = CreateExtractValue(gap, 0);
  CreateStore(origin, first);
  CreateStore(CreateBinaryIntrinsic(
                  Intrinsic::usub_sat,
                  CreateSub(CreateExtractValue(gap, 1), origin),
                  getInt64(isFixedSize ? check.end - check.begin - 1 : 0)),
              room);
}

Constant *HookBuilder::declareEntry(Constant *reach) {
  Function *function = GetInsertBlock()->getParent();
  Constant *self = GlobalAlias::create(GlobalValue::PrivateLinkage,
                                       "tornado.self", function);
  auto number = [&](Constant *pointer) {
    return ConstantExpr::getPtrToInt(pointer, getInt64Ty());
  };
  auto distance = [&](Constant *target) {
    return ConstantExpr::getTrunc(
        ConstantExpr::getSub(number(target), number(self)), getInt32Ty());
  };
  function->setPrefixData(
      ConstantStruct::getAnon({getInt64(abi::entryMagic),
                               distance(threadAccessor(*function->getParent())),
                               reach ? distance(reach) : getInt32(0)}));
  function->setAlignment(std::max(function->getAlign().valueOrOne(),
                                  Align(2 * sizeof(abi::EntryPrefix))));
  return self;
}

} // namespace tornado::residency
