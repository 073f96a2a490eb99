// A thread-level task is extracted as a loop over its threads, so that its body
// takes the steps that any loop's does.
//
//   void task(KernelContext c, args)
//     ==>   for (thread) task({ids of thread}, args)

#include "Definitions.h"
#include "Steps.h"
#include "tornado/Support/ThreadLevel.h"
#include "tornado/Version.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace tornado::extract {

static constexpr StringLiteral blockName = "tornado.local";

/// What the functions with a context call, at any depth.
static SetVector<Function *> calledFrom(ArrayRef<Function *> starts) {
  SetVector<Function *> called;
  auto addCallees = [&](Function *caller) {
    for (Instruction &instruction : instructions(caller))
      if (auto *call = dyn_cast<CallBase>(&instruction);
          call && calleeOf(*call))
        called.insert(calleeOf(*call));
  };
  for_each(starts, addCallees);
  for (std::size_t next = 0; next < called.size(); ++next)
    addCallees(called[next]);
  return called;
}

SmallVector<Function *> findThreadTasks(Module &module) {
  SmallVector<Function *> tasks;
  for (Function &function : module)
    if (kernelContextOf(function) && !function.hasAvailableExternallyLinkage())
      tasks.push_back(&function);
  SetVector<Function *> onDevice = calledFrom(tasks);
  onDevice.insert_range(tasks);
  erase_if(tasks, [&](Function *function) {
    return function->isDiscardableIfUnused() && !function->hasAddressTaken() &&
           all_of(function->users(), [&](User *user) {
             auto *call = dyn_cast<Instruction>(user);
             return call && onDevice.contains(call->getFunction());
           });
  });
  return tasks;
}

/// The fields of a KernelContext are ints, in groups for x, y and z: the global
/// ids, the local ids, the group's ids, the local sizes and the global sizes.
static void fillContext(IRBuilder<> &builder, Value *context, Value *thread) {
  for (const unsigned axis : {0, 1, 2}) {
    auto place = [&](GridQuery query) {
      return builder.CreateTrunc(
          createMarker(builder, Marker::Grid, builder.getInt64Ty(),
                       {thread, builder.getInt32(static_cast<unsigned>(query)),
                        builder.getInt32(axis)}),
          builder.getInt32Ty());
    };
    auto size = [&](Question first) {
      return builder.CreateTrunc(
          ask(builder,
              static_cast<Question>(static_cast<unsigned>(first) + axis)),
          builder.getInt32Ty());
    };
    Value *local = place(GridQuery::LocalId),
          *group = place(GridQuery::GroupId),
          *localSize = size(Question::LocalSizeX);
    const std::array fields{
        builder.CreateNSWAdd(builder.CreateNSWMul(group, localSize), local),
        local, group, localSize, size(Question::GlobalSizeX)};
    for (auto [kind, value] : enumerate(fields))
      builder.CreateStore(value,
                          builder.CreateConstGEP1_32(builder.getInt32Ty(),
                                                     context, 3 * kind + axis));
  }
}

static Function *declareNest(Function &task, LoopSite &site) {
  SmallVector<Type *> types;
  for (Argument &parameter : task.args())
    if (&parameter != kernelContextOf(task)) {
      site.inputs.push_back({&parameter, LoopSite::Passing::Direct});
      types.push_back(parameter.getType());
    }
  LLVMContext &context = task.getContext();
  Function *function = Function::Create(
      FunctionType::get(Type::getVoidTy(context), types, false),
      GlobalValue::InternalLinkage, "tornado.nest", task.getParent());
  function->addFnAttr(threadsAttr);
  for (auto [input, own] : zip(site.inputs, function->args())) {
    const auto *parameter = cast<Argument>(input.value);
    own.setName(parameter->getName().split('.').first + ".");
    if (!own.getType()->isPointerTy())
      continue;
    if (const std::uint64_t size = std::max(
            parameter->getDereferenceableBytes(),
            parameter->getPassPointeeByValueCopySize(task.getDataLayout()))) {
      own.addAttr(Attribute::get(context, objectAttr));
      own.addAttr(Attribute::get(context, sizeAttr, utostr(size)));
    }
  }
  return function;
}

Function *outlineThreads(Function &task, LoopSite &site) {
  Function *function = declareNest(task, site);
  LLVMContext &context = task.getContext();
  auto block = [&] { return BasicBlock::Create(context, "", function); };
  BasicBlock *entry = block(), *header = block(), *body = block(),
             *exit = block();
  IRBuilder<> builder(entry);
  Value *own =
      builder.CreateAlloca(ArrayType::get(builder.getInt32Ty(), contextFields));
  builder.CreateBr(header);

  builder.SetInsertPoint(header);
  builder.SetCurrentDebugLocation(site.location);
  PHINode *thread = builder.CreatePHI(builder.getInt64Ty(), 2);
  createMarker(builder, Marker::Parallel, builder.getVoidTy(), {});
  // The count is of no use, but LLVM must not find that it is one.
  builder.CreateCondBr(
      builder.CreateICmpSLT(thread, builder.getInt64(INT32_MAX)), body, exit);

  builder.SetInsertPoint(body);
  fillContext(builder, own, thread);
  SmallVector<Value *> arguments(make_pointer_range(function->args()));
  arguments.insert(arguments.begin() + kernelContextOf(task)->getArgNo(), own);
  builder.CreateCall(&task, arguments)
      ->setAttributes(task.getAttributes().removeFnAttributes(context));
  thread->addIncoming(builder.getInt64(0), entry);
  thread->addIncoming(builder.CreateNSWAdd(thread, builder.getInt64(1)), body);
  builder.CreateBr(header);
  ReturnInst::Create(context, exit);
  return function;
}

bool isLocalBlock(const Value *pointer) {
  return isa<AllocaInst>(pointer) && pointer->getName().starts_with(blockName);
}

/// LLVM takes the block for a variable. Each barrier is given its address, so
/// that nothing is known of its contents afterwards.
void lowerContextCalls(Function &function) {
  IRBuilder<> builder(&function.getEntryBlock().front());
  AllocaInst *block = builder.CreateAlloca(
      ArrayType::get(builder.getInt8Ty(), std::uint64_t{1} << 44), nullptr,
      blockName);
  block->setAlignment(Align(16));
  unsigned arrays = 0;
  for (Instruction &instruction :
       make_early_inc_range(instructions(function))) {
    auto *call = dyn_cast<CallInst>(&instruction);
    const StringRef name = call ? call->getCalledOperand()->getName() : "";
    builder.SetInsertPoint(&instruction);
    auto mark = [&](Marker marker, ArrayRef<Value *> arguments) {
      return createMarker(builder, marker, call->getType(), arguments);
    };
    Value *lowered = nullptr;
    if (name == TORNADO_SYMBOL(tornado_local_array))
      lowered = builder.CreateInBoundsPtrAdd(
          block,
          createMarker(builder, Marker::LocalArray, builder.getInt64Ty(),
                       {call->getArgOperand(0), builder.getInt32(arrays++)}));
    else if (name == TORNADO_SYMBOL(tornado_barrier))
      lowered = mark(Marker::Barrier, {call->getArgOperand(0), block});
    else if (name == TORNADO_SYMBOL(tornado_lane))
      lowered =
          mark(Marker::Lane, {call->getArgOperand(0), call->getArgOperand(1)});
    else if (name == TORNADO_SYMBOL(tornado_ballot))
      lowered = mark(Marker::Ballot, {call->getArgOperand(0)});
    else
      continue;
    call->replaceAllUsesWith(lowered);
    call->eraseFromParent();
  }
}

static std::optional<std::pair<StringRef, StringRef>>
findProblem(Instruction &instruction, const Loops &loops) {
  if (auto *variable = dyn_cast<AllocaInst>(&instruction);
      variable && unitOf(*variable))
    return {{"a thread-level task cannot recurse or allocate",
             "use arrays of a fixed size, or allocateLocalArray"}};
  if (!loops.outer->contains(&instruction))
    return std::nullopt;
  if (markerOf(&instruction) == Marker::LocalArray)
    return {{"the size of a local array must be known before the task starts",
             "compute it from constants, the task's arguments and the grid's "
             "sizes"}};
  if (isa<FenceInst>(instruction))
    return {{"a thread-level task cannot order memory between work-groups",
             "use globalBarrier within a group, or a second task"}};
  if (isa<LoadInst, StoreInst, AtomicRMWInst, AtomicCmpXchgInst>(instruction) &&
      !findRoot(addressIn(instruction), loops))
    return {
        {"a thread-level task cannot follow a pointer that it finds in data",
         "pass each array as an argument, and index it"}};
  return std::nullopt;
}

LogicalResult checkThreads(Loops &loops, mlir::Location task) {
  for (Instruction &instruction :
       instructions(loops.outer->getHeader()->getParent()))
    if (const auto problem = findProblem(instruction, loops)) {
      const DebugLoc &place = instruction.getDebugLoc();
      const mlir::Location at = place && place.getLine()
                                    ? toLocation(task.getContext(), place)
                                    : task;
      mlir::emitError(at, problem->first).attachNote(at) << problem->second;
      return failure();
    }
  return success();
}

} // namespace tornado::extract
