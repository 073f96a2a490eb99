// The memory that an iteration allocates for itself. MemoryLibrary.inc has the
// allocator, and this gives it variables to work with.

#include "Steps.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace tornado::extract {

/// LLVM must take any capacity to lie inside such a variable.
static constexpr unsigned capacityBits = 28;
static constexpr StringLiteral growingName = "tornado.growing";
/// As MemoryLibrary.inc has them.
static constexpr std::uint64_t bytesPerUnit = 256, freeLists = 33;

AllocaInst *createGrowing(Function &function, std::uint64_t unit) {
  IRBuilder<> builder(&function.getEntryBlock().front());
  AllocaInst *made = builder.CreateAlloca(
      ArrayType::get(builder.getInt8Ty(), unit << capacityBits), nullptr,
      growingName);
  made->setAlignment(Align(16));
  return made;
}

std::uint64_t unitOf(const AllocaInst &variable) {
  const std::uint64_t size =
      variable.getAllocationSize(variable.getDataLayout())
          .value_or(TypeSize::getZero());
  return variable.getName().starts_with(growingName) &&
                 size >> (capacityBits - 1)
             ? divideCeil(size, std::uint64_t{1} << capacityBits)
             : 0;
}

bool lowerVariableArrays(Function &function) {
  bool changed = false;
  for (Instruction &instruction :
       make_early_inc_range(instructions(function))) {
    IRBuilder<> builder(&instruction);
    auto replace = [&](StringRef name, ArrayRef<Value *> arguments) {
      const auto types =
          map_to_vector(arguments, [](Value *one) { return one->getType(); });
      instruction.replaceAllUsesWith(builder.CreateCall(
          function.getParent()->getOrInsertFunction(
              name, FunctionType::get(instruction.getType(), types, false)),
          arguments));
      instruction.eraseFromParent();
      changed = true;
    };
    auto *call = dyn_cast<IntrinsicInst>(&instruction);
    if (auto *array = dyn_cast<AllocaInst>(&instruction);
        array && !array->isStaticAlloca())
      replace("_tornado_push_array",
              {builder.CreateZExt(array->getArraySize(), builder.getInt64Ty()),
               builder.getInt64(array->getDataLayout().getTypeAllocSize(
                   array->getAllocatedType()))});
    else if (call && call->getIntrinsicID() == Intrinsic::stacksave)
      replace("_tornado_save_arrays", {});
    else if (call && call->getIntrinsicID() == Intrinsic::stackrestore)
      replace("_tornado_restore_arrays", {call->getArgOperand(0)});
  }
  return changed;
}

namespace {

class Requests {
public:
  explicit Requests(const Loops &loops)
      : loops(loops), function(*loops.outer->getHeader()->getParent()),
        host(loops.prologueEnd()) {
    for (Instruction &instruction : instructions(function))
      if (auto *call = dyn_cast<CallInst>(&instruction))
        if (StringRef name = call->getCalledOperand()->getName();
            name.consume_front("tornado_request_"))
          calls[name].push_back(call);
  }

  bool answer() {
    for (auto &[name, all] : calls) {
      Value *value = answerTo(name);
      for (CallInst *call : all)
        if (value)
          call->replaceAllUsesWith(value);
    }
    for (auto &[name, all] : calls)
      for (CallInst *call : all)
        call->eraseFromParent();
    return !calls.empty();
  }

  AllocaInst *heap = nullptr;

private:
  Value *require(Question question, StringRef cause) {
    createMarker(host, Marker::Require, host.getVoidTy(),
                 {host.CreateIsNotNull(ask(host, question))}, cause);
    return nullptr;
  }

  Value *answerTo(StringRef name) {
    if (name == "plain_letters")
      return require(Question::HasPlainLetters,
                     "the locale has other letters than ASCII's");
    if (name == "plain_random")
      return require(Question::HasPlainRandom,
                     "lcong48 has changed the generator");
    if (name == "capacity")
      return ask(host, Question::Capacity);
    if (name == "heap")
      return heap = createGrowing(function, bytesPerUnit);
    if (name == "arrays")
      return createGrowing(function, bytesPerUnit);
    if (name == "free_lists")
      return host.CreateAlloca(ArrayType::get(host.getInt64Ty(), freeLists));
    Value *variable = host.CreateAlloca(host.getInt64Ty());
    const Loop &loop = owner();
    IRBuilder<> first(&*loop.getHeader()->getFirstInsertionPt()),
        last(loop.getLoopLatch()->getTerminator());
    first.CreateStore(first.getInt64(0), variable);
    if (name == "live_blocks")
      createCheck(
          last, last.CreateIsNull(last.CreateLoad(last.getInt64Ty(), variable)),
          Ending::Declined, "an iteration keeps memory that it has allocated");
    return variable;
  }

  /// The annotated loop whose iterations each have such memory. Those inside it
  /// run in order.
  const Loop &owner() {
    if (found)
      return *found;
    found = loops.outer;
    const auto nested = loops.outer->getLoopsInPreorder();
    for (const Loop *loop : drop_begin(nested))
      if (CallInst *mark = findMarker(*loop->getHeader(), Marker::Parallel)) {
        if (all_of(make_second_range(calls),
                   [&](const auto &all) {
                     return all_of(all, [&](CallInst *call) {
                       return loop->contains(call);
                     });
                   }) &&
            findMarker(*loop->getParentLoop()->getHeader(), Marker::Parallel))
          found = loop;
        else
          mark->eraseFromParent();
      }
    return *found;
  }

  const Loops &loops;
  Function &function;
  IRBuilder<> host;
  MapVector<StringRef, SmallVector<CallInst *>> calls;
  const Loop *found = nullptr;
};

} // namespace

static bool isHosts(const Value *pointer) {
  const Value *object = getUnderlyingObject(pointer, 0);
  const auto *load = dyn_cast<LoadInst>(object);
  return load ? isHosts(load->getPointerOperand())
              : isa<Argument, GlobalVariable>(object);
}

/// What only the data shows is caught when an iteration ends with live blocks.
/// So is a store in a function that a pointer may never lead to.
static LogicalResult checkEscapes(AllocaInst &heap, mlir::Location loop) {
  if (heap.getFunction()->hasFnAttribute(dispatchesAttr))
    return success();
  for (Instruction &instruction : instructions(heap.getFunction()))
    if (auto *store = dyn_cast<StoreInst>(&instruction);
        store && store->getValueOperand()->getType()->isPointerTy() &&
        getUnderlyingObjectAggressive(store->getValueOperand()) == &heap &&
        isHosts(store->getPointerOperand())) {
      const mlir::Location at =
          toLocation(loop.getContext(), store->getDebugLoc());
      mlir::InFlightDiagnostic error = mlir::emitError(
          at,
          "a parallel loop cannot allocate memory that outlives its iteration");
      error.attachNote(loop) << "in this parallel loop";
      error.attachNote(at)
          << "allocate it before the loop, or declare the container inside it";
      return failure();
    }
  return success();
}

FailureOr<bool> answerRequests(Function &function, mlir::Location loop) {
  const Loops loops(function);
  if (!loops.outer)
    return false;
  Requests requests(loops);
  const bool hasAny = requests.answer();
  if (requests.heap && failed(checkEscapes(*requests.heap, loop)))
    return failure();
  return hasAny;
}

} // namespace tornado::extract
