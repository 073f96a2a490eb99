// OpenMP lets a team have fewer threads than were asked for. But programs size
// arrays by the number that they expect, and let each thread fill its part. So
// where that would show, one thread plays every member.
//
//   fork(body)   ==>   if (a device takes loops) { begin; body(); end } else
//   fork(body)

#include "RegionBody.h"
#include "Steps.h"
#include "tornado/Extract/OpenMP.h"
#include "tornado/Version.h"

#include "llvm/Linker/Linker.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace tornado {

static constexpr StringLiteral versionText =
#include "tornado/Version.text"
    ;
static constexpr StringLiteral abiText =
#include "tornado/Abi.text"
    "\n"
#include "tornado/AbiCalls.text"
    ;
static constexpr StringLiteral helpersText =
#include "tornado/Teams.text"
    ;

static constexpr StringLiteral insteadOf = "tornado_instead_of_";

/// With debugging information, Clang starts threads on a wrapper of the body.
static CallInst *forkOf(Function &body) {
  for (User *user : body.users())
    if (auto *call = dyn_cast<CallInst>(user)) {
      if (calleeNameOf(*call) == "__kmpc_fork_call")
        return call;
      if (body.getName().contains("_debug__"))
        return forkOf(*call->getFunction());
    }
  return nullptr;
}

/// The operand of the region's `num_threads`, if it has that.
static Value *requestOf(CallInst &fork) {
  for (BasicBlock *block = fork.getParent(); block;
       block = block->getSinglePredecessor())
    for (Instruction &earlier : reverse(*block)) {
      if (block == fork.getParent() && !earlier.comesBefore(&fork))
        continue;
      const StringRef name = calleeNameOf(earlier);
      if (name.starts_with("__kmpc_push_num_threads"))
        return earlier.getOperand(2);
      if (name == "__kmpc_fork_call" ||
          name == "__kmpc_end_serialized_parallel")
        return nullptr;
    }
  return nullptr;
}

OpenMPRegions::OpenMPRegions(Module &module) : module(module) {
  for (Function &function : module)
    for (Instruction &note : make_early_inc_range(instructions(function)))
      if (const StringRef text = annotationText(&note);
          text == parallelNote || text == targetNote) {
        regions.push_back({&function, text == parallelNote});
        note.replaceAllUsesWith(note.getOperand(0));
        note.eraseFromParent();
      }
}

static mlir::Location locationOf(Function &body, mlir::MLIRContext *context) {
  for (User *user : body.users())
    if (auto *call = dyn_cast<CallBase>(user))
      return isOutlined(*call->getFunction()) &&
                     body.getName().contains("_debug__")
                 ? locationOf(*call->getFunction(), context)
                 : extract::toLocation(context, call->getDebugLoc());
  return mlir::UnknownLoc::get(context);
}

/// The linker might take another file's copy, which would know of no members.
static void keepOwnCopies(ArrayRef<Function *> functions) {
  for (Function *function : functions)
    if (!function->isDefinitionExact() &&
        !function->hasAvailableExternallyLinkage()) {
      function->setLinkage(GlobalValue::InternalLinkage);
      function->setComdat(nullptr);
    }
}

void OpenMPRegions::decide(mlir::MLIRContext *context) {
  erase_if(regions, [](const Region &region) { return !region.function; });
  for (Region &region : regions) {
    auto &function = cast<Function>(*region.function);
    const extract::RegionBody body(function);
    CallInst *fork = region.hasThreads ? forkOf(function) : nullptr;
    const bool holdsRegion = any_of(regions, [&](const Region &other) {
      return &other != &region &&
             body.functions.contains(cast<Function>(other.function));
    });
    std::string cause = fork ? body.obstacle : "";
    if (!(fork ? body.sharesLoop : body.hasLoop))
      // What it has instead has had a warning of its own.
      cause = body.hasHostWork || holdsRegion
                  ? ""
                  : "it has no loop directive in this file";
    else if (!fork || !cause.empty())
      region.runner = Runner::Threads;
    else if (body.obstacleToTurns.empty() &&
             (body.countsMembers || body.leavesTraces || requestOf(*fork) ||
              module.getFunction("omp_set_dynamic")))
      region.runner = Runner::Turns;
    else if (!body.countsMembers)
      region.runner = Runner::OneThread;
    else
      cause = "its threads use their numbers, and " + body.obstacleToTurns;
    if (region.runner == Runner::Turns)
      keepOwnCopies(body.functions.getArrayRef());
    if (!cause.empty())
      mlir::emitWarning(locationOf(function, context))
          << regionStaysOnHost << cause;
  }
}

/// Starts the other members, with the first one's arguments.
static void beginTurns(IRBuilder<> &builder, CallInst &fork, Function &body,
                       ArrayRef<Value *> arguments) {
  Module &module = *body.getParent();
  StructType *record =
      StructType::get(module.getContext(), body.getFunctionType()->params());
  Function *member = Function::Create(
      FunctionType::get(builder.getVoidTy(), builder.getPtrTy(), false),
      GlobalValue::InternalLinkage, "tornado.member", module);
  member->setDoesNotThrow();
  IRBuilder<> inside(BasicBlock::Create(module.getContext(), "", member));
  Value *saved = IRBuilder<>(&fork.getFunction()->getEntryBlock().front())
                     .CreateAlloca(record);
  SmallVector<Value *> loaded;
  for (auto [index, argument] : enumerate(arguments)) {
    builder.CreateStore(argument,
                        builder.CreateStructGEP(record, saved, index));
    loaded.push_back(inside.CreateLoad(
        argument->getType(),
        inside.CreateStructGEP(record, member->getArg(0), index)));
  }
  inside.CreateCall(&body, loaded)->setIsNoInline();
  inside.CreateRetVoid();
  Value *size = requestOf(fork);
  if (!size)
    size = builder.CreateCall(module.getOrInsertFunction("omp_get_max_threads",
                                                         builder.getInt32Ty()));
  builder
      .CreateCall(
          module.getOrInsertFunction(TORNADO_SYMBOL(tornado_begin_turns),
                                     builder.getVoidTy(), builder.getInt32Ty(),
                                     builder.getPtrTy(), builder.getPtrTy()),
          {size, member, saved})
      ->setDoesNotThrow();
}

static void runOnThisThread(CallInst &fork, bool takesTurns) {
  Module &module = *fork.getModule();
  auto &body = cast<Function>(*fork.getArgOperand(2));
  Value *place = fork.getArgOperand(0);
  IRBuilder<> top(&fork.getFunction()->getEntryBlock().front()), builder(&fork);
  SmallVector<Value *> arguments{top.CreateAlloca(top.getInt32Ty()),
                                 top.CreateAlloca(top.getInt32Ty())};
  append_range(arguments, drop_begin(fork.args(), 3));
  Instruction *alone = nullptr, *threads = nullptr;
  SplitBlockAndInsertIfThenElse(
      builder.CreateIsNotNull(builder.CreateCall(
          module.getFunction("tornado_enter_region"), {place, arguments[0]})),
      fork.getIterator(), &alone, &threads);
  fork.moveBefore(threads->getIterator());

  builder.SetInsertPoint(alone);
  builder.SetCurrentDebugLocation(fork.getDebugLoc());
  builder.CreateStore(builder.getInt32(0), arguments[1]);
  if (takesTurns)
    beginTurns(builder, fork, body, arguments);
  builder.CreateCall(&body, arguments)->setIsNoInline();
  if (takesTurns) {
    CallInst *last = builder.CreateCall(
        module.getFunction(TORNADO_SYMBOL(tornado_pass_turn)),
        builder.getTrue());
    last->addParamAttr(0, Attribute::ZExt);
  }
  builder
      .CreateCall(
          module.getOrInsertFunction("__kmpc_end_serialized_parallel",
                                     builder.getVoidTy(), builder.getPtrTy(),
                                     builder.getInt32Ty()),
          {place, builder.CreateLoad(builder.getInt32Ty(), arguments[0])})
      ->setDoesNotThrow();
}

bool OpenMPRegions::rewrite(CompileSource compile, bool isInstrumented) {
  SmallVector<CallBase *> calls;
  bool sharesLoops = false;
  for (Function &function : module)
    for (Instruction &instruction : instructions(function))
      if (instruction.getMetadata(teamChoiceKind))
        sharesLoops = true;
      else if (calleeNameOf(instruction).starts_with("__kmpc_") ||
               calleeNameOf(instruction).starts_with("omp_"))
        calls.push_back(cast<CallBase>(&instruction));
  auto has = [&](Runner runner) {
    return any_of(
        regions, [&](const Region &region) { return region.runner == runner; });
  };
  if (!sharesLoops && !has(Runner::OneThread) && !has(Runner::Turns))
    return true;
  std::unique_ptr<Module> helpers =
      compile((versionText + abiText + "#define TAKES_TURNS " +
               Twine(has(Runner::Turns)) + "\n#define IS_INSTRUMENTED " +
               Twine(isInstrumented) + "\n" + helpersText)
                  .str());
  if (!helpers || Linker::linkModules(module, std::move(helpers)))
    return false;
  for (CallBase *call : calls)
    if (Function *helper =
            module.getFunction((insteadOf + calleeNameOf(*call)).str());
        helper && helper->getFunctionType() == call->getFunctionType())
      call->setCalledFunction(helper);
  for (const Region &region : regions)
    if (region.runner != Runner::Threads)
      runOnThisThread(*forkOf(cast<Function>(*region.function)),
                      region.runner == Runner::Turns);
  for (Function &helper : module)
    if (helper.getName().starts_with(insteadOf) ||
        helper.getName() == "tornado_enter_region")
      helper.setLinkage(GlobalValue::InternalLinkage);
  return true;
}

} // namespace tornado
