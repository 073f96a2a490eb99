#include "Effects.h"
#include "Library.h"
#include "tornado/Residency/Residency.h"
#include "tornado/Support/Names.h"
#include "tornado/Version.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace tornado::residency {
namespace {

bool isSizedDelete(StringRef name) {
  return startsWithAny(name, {"_ZdlPvm", "_ZdaPvm"});
}

bool isClock(StringRef name) {
  return is_contained({"clock", "clock_gettime", "gettimeofday", "time",
                       "timespec_get", "omp_get_wtime", "MPI_Wtime"},
                      name) ||
         (name.contains("6chrono") && name.starts_with("_ZNSt") &&
          name.ends_with("3nowEv"));
}

bool isStreamOutput(const Value *value, unsigned depth = 0) {
  if (const auto *merge = dyn_cast<PHINode>(value))
    return depth < 6 && all_of(
                            merge->incoming_values(),
                            [&](const Value *source) {
                              return isStreamOutput(source, depth + 1);
                            });
  if (isa<GlobalVariable>(value))
    return is_contained({"_ZSt4cout", "_ZSt4cerr", "_ZSt4clog"},
                        value->getName());
  const auto *call = dyn_cast<CallBase>(value);
  const Function *callee = call ? calleeOf(*call) : nullptr;
  return callee && callee->isDeclaration() &&
         startsWithAny(callee->getName(),
                       {"_ZNSols", "_ZNSo9_M_insert", "_ZNSo3put",
                        "_ZNSo5flush", "_ZSt16__ostream_insert", "_ZStls",
                        "_ZSt4endl", "_ZSt5flush"}) &&
         isStreamOutput(call->getArgOperand(0), depth);
}

/// Whether it writes so many characters as its last argument says.
bool insertsText(const CallBase &call) {
  return calleeOf(call) && call.arg_size() == 3 &&
         calleeOf(call)->getName().starts_with("_ZSt16__ostream_insertIc");
}

/// Whether an argument of an output call leads to nothing that a loop changes.
bool isFixedText(const Value *argument) {
  if (!argument->getType()->isPointerTy() || isStreamOutput(argument))
    return true;
  SmallVector<const Value *> objects;
  getUnderlyingObjects(argument, objects);
  return all_of(objects, [](const Value *object) {
    if (const auto *global = dyn_cast<GlobalVariable>(object))
      return global->isConstant();
    return isa<ConstantPointerNull>(object) ||
           (isa<Function>(object) &&
            startsWithAny(object->getName(), {"_ZSt4endl", "_ZSt5flush"}));
  });
}

bool isInLibc(const Function &function) {
  static thread_local const TargetLibraryInfoImpl functions(
      function.getParent()->getTargetTriple());
  LibFunc known = NotLibFunc;
  return TargetLibraryInfo(functions).getLibFunc(function, known);
}

bool isMaths(const Function &function) {
  const FunctionType *type = function.getFunctionType();
  return any_of(type->subtypes(),
                [](Type *part) { return part->isFloatingPointTy(); }) &&
         none_of(type->subtypes(),
                 [](Type *part) { return part->isPointerTy(); }) &&
         isInLibc(function);
}

bool isMessage(const CallBase &call, const Function &callee) {
  return callee.getName().starts_with("MPI_") && !call.isMustTailCall() &&
         all_of(call.args(), [](const Value *argument) {
           return argument->getType()->isIntOrPtrTy();
         });
}

Effect effectOfIntrinsic(const IntrinsicInst &call) {
  if (isa<MemIntrinsic>(call) || call.isAssumeLikeIntrinsic() ||
      call.onlyAccessesInaccessibleMemory() ||
      is_contained({Intrinsic::masked_load, Intrinsic::masked_store,
                    Intrinsic::prefetch, Intrinsic::stacksave,
                    Intrinsic::stackrestore, Intrinsic::instrprof_increment},
                   call.getIntrinsicID()))
    return Effect::Known;
  return Effect::Final;
}

Effect effectOfExternal(const CallBase &call, const Function &callee) {
  // NOLINTBEGIN(bugprone-suspicious-missing-comma): a version joins a name.
  static const StringSet<> harmless = {"malloc",
                                       "calloc",
                                       "aligned_alloc",
                                       "_Znwm",
                                       "_Znam",
                                       "rand",
                                       "random",
                                       "drand48",
                                       "abs",
                                       "labs",
                                       "lrand48",
                                       "srand",
                                       "srand48",
                                       "srandom",
                                       TORNADO_SYMBOL(tornado_pin),
                                       TORNADO_SYMBOL(tornado_unpin),
                                       TORNADO_SYMBOL(tornado_decline),
                                       TORNADO_SYMBOL(tornado_readable),
                                       TORNADO_SYMBOL(tornado_resident),
                                       TORNADO_SYMBOL(tornado_fetch_relayed),
                                       TORNADO_SYMBOL(tornado_drop_relayed),
                                       TORNADO_SYMBOL(tornado_is_on_device),
                                       TORNADO_SYMBOL(tornado_device_load),
                                       TORNADO_SYMBOL(tornado_device_store),
                                       TORNADO_SYMBOL(tornado_swap_stream),
                                       TORNADO_SYMBOL(tornado_ask),
                                       TORNADO_SYMBOL(tornado_retries),
                                       TORNADO_SYMBOL(tornado_extend_search),
                                       TORNADO_SYMBOL(tornado_is_alone),
                                       TORNADO_SYMBOL(tornado_end_if_trapped),
                                       TORNADO_SYMBOL(tornado_undo),
                                       TORNADO_SYMBOL(tornado_compare),
                                       TORNADO_SYMBOL(tornado_takes_threads),
                                       TORNADO_SYMBOL(tornado_note_store),
                                       TORNADO_SYMBOL(tornado_takes_region),
                                       TORNADO_SYMBOL(tornado_begin_turns),
                                       TORNADO_SYMBOL(tornado_team_member),
                                       TORNADO_SYMBOL(tornado_team_size),
                                       "omp_in_parallel",
                                       "omp_get_thread_num",
                                       "omp_get_num_threads",
                                       "omp_get_max_threads",
                                       "omp_get_num_procs",
                                       "omp_set_num_threads",
                                       "omp_set_dynamic",
                                       "omp_get_team_num",
                                       "omp_get_num_teams",
                                       "omp_get_num_devices",
                                       "omp_is_initial_device",
                                       "__kmpc_global_thread_num",
                                       "__kmpc_push_num_threads",
                                       "__kmpc_push_proc_bind",
                                       "__kmpc_serialized_parallel",
                                       "__kmpc_end_serialized_parallel"};
  // NOLINTEND(bugprone-suspicious-missing-comma)
  const StringRef name = callee.getName();
  if (isLaunch(call))
    return Effect::Open;
  if (isClock(name))
    return Effect::Clock;
  // A thread that is alone combines a reduction in its own code.
  if (startsWithAny(name,
                    {"__kmpc_critical", "__kmpc_end_critical", "__kmpc_flush",
                     "__kmpc_reduce", "__kmpc_end_reduce"}))
    return Effect::Signal;
  if (name == "free")
    return Effect::Free;
  if (isMessage(call, callee))
    return Effect::Message;
  if (harmless.contains(name) || isSizedDelete(name) || isMaths(callee) ||
      describeLibraryCall(call) ||
      (isStreamOutput(&call) &&
       (insertsText(call) || all_of(call.args(), isFixedText))))
    return Effect::Known;
  // These free memory, or do what the source shows: a copy, an OpenMP loop.
  if (startsWithAny(name, {"_Zd", "__kmpc_", "__mem", "__str"}) ||
      resetsGpu(call) ||
      (startsWithAny(name, {"mem", "str"}) && isInLibc(callee)) ||
      is_contained({"realloc", "reallocarray", "munmap", "mremap", "fork"},
                   name))
    return Effect::Final;
  const bool isSystem = startsWithAny(name, {"_ZSt", "_ZNS", "_ZNKS", "_Zn",
                                             "__", "_Unwind", "pthread_"}) ||
                        isInLibc(callee);
  return isSystem || call.onlyReadsMemory() ||
                 call.hasFnAttr(Attribute::ReturnsTwice)
             ? Effect::Unknown
             : Effect::Open;
}

} // namespace

bool resetsGpu(const Instruction &instruction) {
  const Function *callee = calleeOf(instruction);
  return callee &&
         startsWithAny(callee->getName(),
                       {"cudaDeviceReset", "cuDevicePrimaryCtxReset"});
}

Function *calleeOf(const Instruction &instruction) {
  const auto *call = dyn_cast<CallBase>(&instruction);
  if (!call)
    return nullptr;
  Value *target = call->getCalledOperand();
  if (auto *alias = dyn_cast<GlobalAlias>(target);
      alias && !alias->isInterposable())
    target = alias->getAliasee();
  auto *callee = dyn_cast<Function>(target);
  return callee && callee->getFunctionType() == call->getFunctionType()
             ? callee
             : nullptr;
}

bool mayAllocate(const CallBase &call) {
  const Function *callee = calleeOf(call);
  return callee && callee->isDeclaration() && !callee->isIntrinsic() &&
         !call.onlyReadsMemory() && !isMaths(*callee) &&
         !callee->getName().starts_with("tornado_");
}

static StringRef declaredCalleeOf(const Instruction &instruction) {
  const Function *callee = calleeOf(instruction);
  return callee && callee->isDeclaration() ? callee->getName() : "";
}

ArrayRef<Use> sizeFactorsOf(const Instruction &instruction) {
  const StringRef name = declaredCalleeOf(instruction);
  if (!is_contained({"malloc", "calloc", "aligned_alloc", "_Znwm", "_Znam"},
                    name) ||
      !instruction.getType()->isPointerTy())
    return {};
  const auto &call = cast<CallBase>(instruction);
  const ArrayRef<Use> arguments(call.arg_begin(), call.arg_end());
  if (!all_of(arguments,
              [](const Use &use) { return use->getType()->isIntegerTy(64); }))
    return {};
  return name == "aligned_alloc" ? arguments.take_back() : arguments;
}

bool frees(const Instruction &instruction) {
  return is_contained({"free", "_ZdlPv", "_ZdaPv", "_ZdlPvm", "_ZdaPvm"},
                      declaredCalleeOf(instruction)) &&
         !cast<CallBase>(instruction).arg_empty() &&
         instruction.getOperand(0)->getType()->isPointerTy();
}

bool isLaunch(const Instruction &instruction) {
  const Function *callee = calleeOf(instruction);
  return callee && is_contained({TORNADO_SYMBOL(tornado_launch),
                                 TORNADO_SYMBOL(tornado_pass_turn),
                                 TORNADO_SYMBOL(tornado_begin_native),
                                 TORNADO_SYMBOL(tornado_end_native)},
                                callee->getName());
}

Effect effectOf(const Instruction &instruction) {
  if (isa<VAArgInst>(instruction))
    return Effect::Final;
  const auto *call = dyn_cast<CallBase>(&instruction);
  if (!call)
    return instruction.isAtomic() || instruction.isVolatile() ? Effect::Signal
                                                              : Effect::Known;
  if (call->doesNotReturn() || call->isVolatile())
    return Effect::Final;
  if (call->doesNotAccessMemory())
    return Effect::Known;
  if (call->isInlineAsm())
    return Effect::Final;
  if (const auto *intrinsic = dyn_cast<IntrinsicInst>(call))
    return effectOfIntrinsic(*intrinsic);
  const Function *callee = calleeOf(*call);
  if (!callee)
    return call->getFunction()->hasFnAttribute(generatedAttr) ? Effect::Known
                                                              : Effect::Open;
  if (callee->isDeclaration())
    return effectOfExternal(*call, *callee);
  return callee->isInterposable() || call->isMustTailCall() ? Effect::Open
                                                            : Effect::Visible;
}

SmallVector<Touch, 2> touchesOf(Instruction &instruction) {
  const DataLayout &layout = instruction.getDataLayout();
  auto bytes = [&](std::uint64_t count) {
    return ConstantInt::get(Type::getInt64Ty(instruction.getContext()), count);
  };
  // No vector register is wider than 16 times its least size.
  auto sizeOf = [&](Type *type) {
    const TypeSize size = layout.getTypeStoreSize(type);
    return bytes(size.getKnownMinValue() * (size.isScalable() ? 16 : 1));
  };
  if (Value *pointer = getLoadStorePointerOperand(&instruction))
    return {
        {pointer, sizeOf(getLoadStoreType(&instruction)),
         isa<LoadInst>(instruction) ? abi::Touch::Read : abi::Touch::Update}};
  if (isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction))
    return {{instruction.getOperand(0),
             sizeOf(instruction.getOperand(1)->getType()), abi::Touch::Update}};
  auto *call = dyn_cast<CallBase>(&instruction);
  if (!call)
    return {};
  if (std::optional<LibraryCall> known = describeLibraryCall(*call))
    return std::move(known->touches);
  SmallVector<Touch, 2> touches;
  if (insertsText(*call))
    touches.push_back(
        {call->getArgOperand(1), call->getArgOperand(2), abi::Touch::Read});
  if (auto *copy = dyn_cast<MemTransferInst>(call))
    touches.push_back(
        {copy->getRawSource(), copy->getLength(), abi::Touch::Read});
  if (auto *bulk = dyn_cast<MemIntrinsic>(call)) {
    auto *length = dyn_cast<ConstantInt>(bulk->getLength());
    const bool isElement = length && length->getZExtValue() <= 256;
    touches.push_back({bulk->getRawDest(), bulk->getLength(),
                       isElement ? abi::Touch::Update : abi::Touch::Overwrite});
  }
  if (call->getIntrinsicID() == Intrinsic::masked_load)
    touches.push_back(
        {call->getArgOperand(0), sizeOf(call->getType()), abi::Touch::Read});
  if (call->getIntrinsicID() == Intrinsic::masked_store)
    touches.push_back({call->getArgOperand(1),
                       sizeOf(call->getArgOperand(0)->getType()),
                       abi::Touch::Update});
  if (call->getIntrinsicID() == Intrinsic::lifetime_end)
    if (auto *variable = dyn_cast<AllocaInst>(call->getArgOperand(0)))
      touches.push_back({variable,
                         bytes(variable->getAllocationSize(layout)
                                   .value_or(TypeSize::getZero())
                                   .getKnownMinValue()),
                         abi::Touch::Free});

  const Function *callee = calleeOf(*call);
  const StringRef name =
      callee && callee->isDeclaration() ? callee->getName() : "";
  if (isSizedDelete(name))
    touches.push_back(
        {call->getArgOperand(0), call->getArgOperand(1), abi::Touch::Free});
  for (const Use &argument : call->args()) {
    if (Type *copied = call->getParamByValType(argument.getOperandNo()))
      touches.push_back({argument, sizeOf(copied), abi::Touch::Read});
    else if (argument->getType()->isPointerTy() && isClock(name))
      touches.push_back({argument, bytes(16), abi::Touch::Update});
  }
  return touches;
}

} // namespace tornado::residency
