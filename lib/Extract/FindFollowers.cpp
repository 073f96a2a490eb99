// Finds the host code that runs between the launches of a loop over time steps,
// and is plain enough for a device: whole loops, and runs of assignments to
// elements. Such a run gets a loop of one iteration around it.

#include "Steps.h"
#include "tornado/Support/SourcePath.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace tornado::extract {
namespace {

/// Each follower costs as much to compile as an annotated loop. Sizes are in
/// Clang's instructions, with those of callees.
constexpr std::size_t maxFollowers = 32, maxRunsInFunction = 8;
constexpr unsigned maxSize = 2000;

using Functions = SetVector<Function *>;

Function *definedCalleeOf(const Instruction &instruction) {
  const auto *call = dyn_cast<CallBase>(&instruction);
  Function *callee = call ? call->getCalledFunction() : nullptr;
  return callee && !callee->isDeclaration() && !callee->isInterposable()
             ? callee
             : nullptr;
}

/// As opposed to a variable, or a member of one.
bool isElement(const Value *pointer) {
  for (const GetElementPtrInst *step = nullptr;
       (step = dyn_cast<GetElementPtrInst>(pointer));
       pointer = step->getPointerOperand())
    if (!step->getSourceElementType()->isStructTy() ||
        step->getNumIndices() == 1)
      return true;
  if (const auto *global =
          dyn_cast<GlobalVariable>(pointer->stripInBoundsOffsets()))
    return global->getValueType()->isArrayTy();
  return isa<CallBase>(pointer) && !isa<IntrinsicInst>(pointer);
}

class Finder {
public:
  explicit Finder(Module &module) {
    for (Function &function : module)
      if (any_of(function, [](BasicBlock &block) {
            return hasLoopMark(*block.getTerminator());
          }))
        launching.insert(&function);
    // An OpenMP region is an argument of the call that runs it.
    for (std::size_t next = 0; next < launching.size(); ++next)
      for (User *user : launching[next]->users())
        if (auto *call = dyn_cast<CallBase>(user))
          launching.insert(call->getFunction());
  }

  SmallVector<Follower> run() {
    for (Function *function : launching)
      // Its callers, in other files, may well repeat it.
      if (function->use_empty() && function->getName() != "main")
        repeated.insert(function);
      else
        visit(*function, /*isRepeated=*/false);
    for (std::size_t next = 0; next < repeated.size(); ++next)
      visit(*repeated[next], /*isRepeated=*/true);
    for (std::size_t next = 0; next < inner.size(); ++next)
      for (BasicBlock &block : *inner[next])
        addCallees(block, inner);

    SmallVector<Follower> found;
    for (BasicBlock *header : headers)
      if (mayFollow(*header))
        found.push_back({header, /*isStatements=*/false});
    MapVector<Function *, SmallVector<Run>> runs;
    for (BasicBlock *block : between)
      if (mayFollow(*block))
        findRuns(*block, runs[block->getParent()]);
    for (const SmallVector<Run> &own : make_second_range(runs))
      if (own.size() <= maxRunsInFunction &&
          found.size() + own.size() <= maxFollowers)
        for (const Run run : own)
          found.push_back({wrap(run), /*isStatements=*/true});
    found.truncate(std::min(found.size(), maxFollowers));
    return found;
  }

private:
  struct Run {
    Instruction *first, *last;
  };

  /// A helper of some loop's body would ask the runtime in each iteration. What
  /// is left of OpenMP's loops is for threads, which hold nothing.
  bool mayFollow(BasicBlock &block) const {
    Function &function = *block.getParent();
    const DISubprogram *source = function.getSubprogram();
    return source && !block.getName().contains("omp.") &&
           !isSystemPath(source->getFilename()) && !function.hasOptNone() &&
           !function.isPresplitCoroutine() &&
           !function.hasFnAttribute(Attribute::StrictFP) &&
           (!inner.contains(&function) || launching.contains(&function));
  }

  bool launches(const BasicBlock *block) const {
    return hasLoopMark(*block->getTerminator()) ||
           any_of(*block, [&](const Instruction &instruction) {
             return any_of(instruction.operands(), [&](Value *operand) {
               return launching.contains(dyn_cast<Function>(operand));
             });
           });
  }

  void addCallees(BasicBlock &block, Functions &callees) const {
    for (const Instruction &instruction : block) {
      if (Function *callee = definedCalleeOf(instruction))
        callees.insert(callee);
      for (Value *operand : instruction.operands())
        if (auto *region = dyn_cast<Function>(operand);
            launching.contains(region))
          callees.insert(region);
    }
  }

  void visit(Function &function, bool isRepeated) {
    const LoopInfo loops{DominatorTree(function)};
    SmallPtrSet<BasicBlock *, 32> covered;
    for (Loop *loop : loops.getLoopsInPreorder()) {
      const bool isMarked = markOf(*loop).has_value();
      if (covered.contains(loop->getHeader()) ||
          (!isMarked && any_of(loop->blocks(), [&](BasicBlock *block) {
            return launches(block);
          })))
        continue;
      unsigned size = 0;
      for (BasicBlock *block : loop->blocks()) {
        covered.insert(block);
        addCallees(*block, inner);
        size += sizeOf(*block);
      }
      if (!isMarked && size <= maxSize && (isRepeated || !loop->isOutermost()))
        headers.insert(loop->getHeader());
    }
    for (BasicBlock &block : function)
      if (!covered.contains(&block) &&
          (isRepeated || loops.getLoopFor(&block))) {
        between.insert(&block);
        addCallees(block, repeated);
      }
  }

  /// More than `maxSize` if it does anything but compute, load and store.
  unsigned sizeOf(const Instruction &instruction) {
    constexpr unsigned tooLarge = maxSize + 1;
    if (instruction.isVolatile() || instruction.isAtomic() ||
        isa<UnreachableInst>(instruction))
      return tooLarge;
    const auto *call = dyn_cast<CallBase>(&instruction);
    if (!call || isa<IntrinsicInst>(call) || libmNameOf(*call))
      return 1;
    const Function *callee = definedCalleeOf(instruction);
    if (!callee)
      return tooLarge;
    if (sizes.try_emplace(callee, tooLarge).second) {
      unsigned size = 0;
      for (const BasicBlock &block : *callee)
        size += sizeOf(block);
      sizes[callee] = std::min(size, tooLarge);
    }
    return sizes[callee];
  }

  unsigned sizeOf(const BasicBlock &block) {
    unsigned size = 0;
    for (const Instruction &instruction : block)
      size = std::min(size + sizeOf(instruction), maxSize + 1);
    return size;
  }

  /// Clang passes no value from one statement to the next, so a statement ends
  /// where all values so far have been used. The exception is `this`.
  void findRuns(BasicBlock &block, SmallVectorImpl<Run> &runs) {
    Instruction *first = nullptr, *lastOfRun = nullptr;
    unsigned openUses = 0, size = 0, stores = 0;
    for (Instruction &instruction : drop_end(block)) {
      if (!first && (isa<AllocaInst, PHINode>(instruction) ||
                     instruction.isEHPad() || instruction.getName() == "this1"))
        continue;
      first = first ? first : &instruction;
      size += sizeOf(instruction);
      stores += isa<StoreInst>(instruction);
      openUses += instruction.getNumUses();
      openUses -= count_if(instruction.operands(), [&](Value *operand) {
        auto *source = dyn_cast<Instruction>(operand);
        return source && source->getParent() == &block &&
               !source->comesBefore(first);
      });
      if (openUses > 0)
        continue;
      auto *store = dyn_cast<StoreInst>(&instruction);
      if (store && stores == 1 && size <= maxSize &&
          isElement(store->getPointerOperand())) {
        if (lastOfRun && lastOfRun->getNextNode() == first)
          runs.back().last = store;
        else
          runs.push_back({first, store});
        lastOfRun = store;
      }
      first = nullptr;
      size = stores = 0;
    }
  }

  /// Returns the loop's header.
  static BasicBlock *wrap(Run run) {
    Function &function = *run.first->getFunction();
    BasicBlock *before = run.first->getParent(),
               *header = before->splitBasicBlock(run.first, "once"),
               *body = header->splitBasicBlock(run.first),
               *after = body->splitBasicBlock(run.last->getNextNode());
    IRBuilder<> builder(&function.getEntryBlock().front());
    Value *counter = builder.CreateAlloca(builder.getInt32Ty());
    builder.SetInsertPoint(before->getTerminator());
    builder.CreateStore(builder.getInt32(0), counter);
    header->getTerminator()->eraseFromParent();
    builder.SetInsertPoint(header);
    builder.SetCurrentDebugLocation(run.last->getDebugLoc());
    Value *done = builder.CreateLoad(builder.getInt32Ty(), counter);
    builder.CreateCondBr(builder.CreateICmpSLT(done, builder.getInt32(1)), body,
                         after);
    builder.SetInsertPoint(body->getTerminator());
    builder.CreateStore(builder.CreateNSWAdd(done, builder.getInt32(1)),
                        counter);
    body->getTerminator()->setSuccessor(0, header);
    return header;
  }

  /// Those that lead to a launch; that a time step calls; and that the body of
  /// a loop with no launch calls.
  Functions launching, repeated, inner;
  SetVector<BasicBlock *> headers, between;
  DenseMap<const Function *, unsigned> sizes;
};

} // namespace

SmallVector<Follower> findFollowers(Module &module) {
  return Finder(module).run();
}

} // namespace tornado::extract
