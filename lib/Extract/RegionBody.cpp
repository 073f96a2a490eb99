#include "RegionBody.h"
#include "Steps.h"
#include "tornado/Extract/OpenMP.h"
#include "tornado/Support/Names.h"

#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace tornado::extract {

/// Whether a function does the same for each member, and waits for none.
static bool suitsTurns(const Function &callee) {
  const TargetLibraryInfoImpl library(callee.getParent()->getTargetTriple());
  LibFunc known = NotLibFunc;
  return callee.isIntrinsic() ||
         TargetLibraryInfo(library).getLibFunc(callee, known) ||
         startsWithAny(callee.getName(), {"_ZSt",
                                          "_ZNS",
                                          "_ZNKS",
                                          "_Zn",
                                          "_Zd",
                                          "__cxa_",
                                          "__assert",
                                          "__errno",
                                          "_Unwind",
                                          "rand",
                                          "erand48",
                                          "omp_get_thread_num",
                                          "omp_get_num_threads",
                                          "omp_get_max_threads",
                                          "omp_get_num_procs",
                                          "omp_get_wtime",
                                          "__kmpc_global_thread_num",
                                          "__kmpc_barrier",
                                          "__kmpc_single",
                                          "__kmpc_end_single",
                                          "__kmpc_master",
                                          "__kmpc_end_master",
                                          "__kmpc_masked",
                                          "__kmpc_end_masked",
                                          "__kmpc_critical",
                                          "__kmpc_end_critical",
                                          "__kmpc_reduce_nowait",
                                          "__kmpc_end_reduce_nowait"});
}

/// Whether all paths from a block lead to `join`, as in an `if` with no `else`.
static bool leadsTo(BasicBlock *start, const BasicBlock *join,
                    const BasicBlock *test) {
  SmallSetVector<BasicBlock *, 8> reached;
  reached.insert(start);
  for (std::size_t next = 0; next < reached.size(); ++next) {
    BasicBlock *block = reached[next];
    if (block == test || isa<ReturnInst>(block->getTerminator()))
      return false;
    for (BasicBlock *successor : successors(block))
      if (successor != join && !successor->isEHPad())
        reached.insert(successor);
  }
  return true;
}

/// Whether a comparison only lets the first thread do something more.
static bool picksFirstThread(User &test) {
  return match(&test, m_SpecificICmp(CmpInst::ICMP_EQ, m_Value(), m_Zero())) &&
         !isa<BinaryOperator>(test.getOperand(0)) &&
         all_of(test.users(), [](User *user) {
           auto *branch = dyn_cast<BranchInst>(user);
           return branch &&
                  leadsTo(branch->getSuccessor(0), branch->getSuccessor(1),
                          branch->getParent());
         });
}

static bool startsStaticChunks(const Instruction &call) {
  // The upper bits hold modifiers.
  constexpr std::uint16_t staticChunked = 33;
  const auto *kind = calleeNameOf(call).starts_with("__kmpc_for_static_init")
                         ? dyn_cast<ConstantInt>(call.getOperand(2))
                         : nullptr;
  return kind &&
         static_cast<std::uint16_t>(kind->getZExtValue()) == staticChunked;
}

RegionBody::RegionBody(Function &region) {
  functions.insert(&region);
  for (std::size_t next = 0; next < functions.size(); ++next)
    visit(*functions[next]);
  sharesLoop |= hasLoop && hasSerialPart;
  followNumber();
  if (dealsIterations && !numbers.empty())
    obstacle = dealtIterations;
}

void RegionBody::visit(Function &function) {
  const DominatorTree dominators(function);
  const LoopInfo loops(dominators);
  DenseSet<const BasicBlock *> skipped;
  for (const Loop *loop : loops.getLoopsInPreorder())
    if (const std::optional<LoopMark> mark = markOf(*loop)) {
      hasLoop |= mark->model == Model::OpenMP;
      skipped.insert_range(loop->blocks());
    }
  bool loadsAtomically = false, exchanges = false;
  for (BasicBlock &block : function)
    if (const Instruction *end = block.getTerminator();
        end->getMetadata(teamChoiceKind)) {
      SmallVector<BasicBlock *> original;
      dominators.getDescendants(end->getSuccessor(1), original);
      skipped.insert_range(original);
      for (BasicBlock *part : original)
        dealsIterations |= any_of(*part, startsStaticChunks);
      sharesLoop = true;
    }
  for (BasicBlock &block : function) {
    if (skipped.contains(&block))
      continue;
    blocks.insert(&block);
    if (const Loop *loop = loops.getLoopFor(&block);
        loop && loop->isLoopExiting(&block))
      loopTests.insert(&block);
    hasHostWork |= block.getTerminator()->getMetadata(refusedKind) != nullptr;
    for (Instruction &instruction : block) {
      loadsAtomically |= isa<LoadInst>(instruction) &&
                         (instruction.isAtomic() || instruction.isVolatile());
      exchanges |= isa<AtomicCmpXchgInst>(instruction);
      leavesTraces |= isa<AtomicCmpXchgInst, AtomicRMWInst>(instruction);
      if (auto *call = dyn_cast<CallBase>(&instruction);
          call && !call->getMetadata(teamChoiceKind))
        visitCall(*call);
    }
  }
  // `omp atomic` loads before it exchanges.
  if (loadsAtomically && !exchanges)
    obstacleToTurns = "may wait for one another";
}

void RegionBody::visitCall(CallBase &call) {
  auto *callee = dyn_cast<Function>(
      call.getCalledOperand()->stripPointerCastsAndAliases());
  if (callee && !callee->isDeclaration() && !callee->isInterposable()) {
    functions.insert(callee);
    return;
  }
  const StringRef name = callee ? callee->getName() : "";
  if (!callee || !suitsTurns(*callee))
    obstacleToTurns =
        callee ? "call '" + demangle(name) + "'" : "make an indirect call";
  if (name == "omp_get_thread_num")
    numbers.insert(&call);
  countsMembers |= name == "omp_get_num_threads" || name == "omp_get_team_size";
  leavesTraces |=
      startsWithAny(name, {"__kmpc_critical", "__kmpc_masked", "__kmpc_reduce",
                           "printf", "fprintf", "puts", "_ZStls", "_ZNSo"});
  hasSerialPart |= startsWithAny(name, {"__kmpc_single", "__kmpc_mas"});
  hasHostWork |= name == "__kmpc_fork_call";
  if (startsWithAny(name, {"__kmpc_for_static_init", "__kmpc_dispatch_init",
                           "__kmpc_taskloop"})) {
    hasHostWork = true;
    obstacle = "the host's threads share another part of it";
  } else if (startsWithAny(name, {"__kmpc_omp_task", "__kmpc_cancel",
                                  "__kmpc_copyprivate"})) {
    obstacle = "it has tasks, 'cancel' or 'copyprivate'";
  } else if (name.starts_with("llvm.threadlocal") ||
             name.starts_with("__kmpc_threadprivate")) {
    obstacle = "it uses a variable of which each thread keeps its own";
  }
}

void RegionBody::followNumber() {
  for (std::size_t next = 0; next < numbers.size(); ++next)
    for (Use &use : numbers[next]->uses())
      if (blocks.contains(cast<Instruction>(use.getUser())->getParent()))
        followUse(use);
}

void RegionBody::followUse(Use &use) {
  auto *user = cast<Instruction>(use.getUser());
  auto *call = dyn_cast<CallBase>(user);
  auto *variable = isa<StoreInst>(user) && use.getOperandNo() == 0
                       ? dyn_cast<AllocaInst>(user->getOperand(1))
                       : nullptr;
  if (variable) {
    countsMembers |= !isAllocaPromotable(variable);
    for (User *load : variable->users())
      if (isa<LoadInst>(load))
        numbers.insert(load);
  } else if (isa<ReturnInst>(user)) {
    for (User *caller : user->getFunction()->users())
      if (isa<CallBase>(caller))
        numbers.insert(caller);
  } else if (Function *callee = call ? call->getCalledFunction() : nullptr;
             functions.contains(callee) &&
             use.getOperandNo() < callee->arg_size()) {
    numbers.insert(callee->getArg(use.getOperandNo()));
  } else if (user->isTerminator() || user->mayHaveSideEffects()) {
    countsMembers = true;
    if (user->isTerminator() && !call && loopTests.contains(user->getParent()))
      obstacle = "it divides work by the number of the thread";
  } else if (!picksFirstThread(*user)) {
    numbers.insert(user);
  }
}

} // namespace tornado::extract
