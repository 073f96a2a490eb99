// A function gets two versions of its blocks. The original ones run while the
// thread holds nothing on a device, and check nothing. The copies check each
// access. Control changes over at the calls that can change what is held, which
// exist only once:
//
//   plain ───────────────┬─ call ─ holds? ─ no ── plain
//   checked ── prepare ──┘            └──── yes ─ checked

#include "Versions.h"
#include "BulkWrites.h"
#include "Hooks.h"
#include "Library.h"
#include "LongValues.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/AttributeMask.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"
#include "llvm/Transforms/Utils/SSAUpdater.h"

using namespace llvm;

namespace tornado::residency {
namespace {

/// A check may store into any array, whatever the code around it promised.
template <typename FunctionOrCall>
void dropMemoryPromises(FunctionOrCall &target) {
  AttributeMask promises;
  for (const Attribute::AttrKind kind :
       {Attribute::Memory, Attribute::NoSync, Attribute::NoFree,
        Attribute::Speculatable, Attribute::NoAlias, Attribute::ReadOnly,
        Attribute::WriteOnly, Attribute::ReadNone, Attribute::Captures})
    promises.addAttribute(kind);
  target.removeFnAttrs(promises);
  for (unsigned index = 0; index < target.arg_size(); ++index)
    target.removeParamAttrs(index, promises);
}

bool isFollowedByReturn(Instruction &instruction) {
  const Instruction *next =
      isa<CallInst>(instruction) ? instruction.getNextNode() : nullptr;
  if (const auto *branch = dyn_cast_or_null<BranchInst>(next);
      branch && branch->isUnconditional())
    next = &*branch->getSuccessor(0)->getFirstNonPHIIt();
  return isa_and_nonnull<ReturnInst>(next);
}

class Versioner {
public:
  Versioner(Function &function, Selection &selection,
            FunctionAnalysisManager &analyses)
      : function(function), selection(selection), analyses(analyses),
        isEntry(selection.entries.contains(&function)) {}

  void run() {
    removeUnreachableBlocks(function);
    isolateEntry();
    isolateCrossings();
    spillLongValues(
        function, analyses.getResult<LoopAnalysis>(function),
        [&](const BasicBlock *block) { return crossings.contains(block); });
    findCheckedBlocks();
    const SmallVector<Check> checks =
        planChecks(checked, analyses, [&](const Instruction &instruction) {
          return selection.mayLaunch(instruction) ||
                 crossings.lookup(instruction.getParent()).resume;
        });
    const SmallVector<FillLoop> fills = findFillLoops(checked, analyses);
    SmallVector<std::pair<Instruction *, Effect>> calls;
    SmallVector<Instruction *> signals;
    for (BasicBlock *block : checked)
      for (Instruction &instruction : *block)
        if (isa<CallBase>(instruction))
          calls.emplace_back(&instruction, selection.effectOf(instruction));
        else if (effectOf(instruction) == Effect::Signal)
          signals.push_back(&instruction);

    cloneBlocks();
    connectEntry();
    for (const auto &[block, crossing] : crossings)
      connect(crossing, dyn_cast_or_null<BasicBlock>(mapping.lookup(block)));
    SmallVector<AllocaInst *> caches;
    SmallVector<WeakTrackingVH> bounds;
    for (const auto &[body, start, size, element] : fills) {
      offerToRuntime({inChecked(body), inChecked(start), inChecked(size),
                      inChecked(element)});
      bounds.append({start, size});
    }
    for (Instruction *call : make_first_range(calls))
      if (auto *bulk = dyn_cast<MemIntrinsic>(inChecked(call)))
        offerToRuntime(*bulk);
    for (const Check &check : checks) {
      emit(check, caches);
      bounds.append({check.low, check.high});
      if (check.stride)
        bounds.append({check.repeats, check.stride});
    }
    for (const auto &[call, effect] : calls)
      rewriteCall(*cast<CallBase>(inChecked(call)), effect);
    for (Instruction *signal : signals)
      HookBuilder(inChecked(signal)).synchronize(!isa<LoadInst>(signal));
    guardExits();

    repairDominance();
    removeUnreachableBlocks(function);
    RecursivelyDeleteTriviallyDeadInstructionsPermissive(bounds);
    DominatorTree dominators(function);
    PromoteMemToReg(caches, dominators);
    dropMemoryPromises(function);
    analyses.invalidate(function, PreservedAnalyses::none());
  }

private:
  /// An instruction that only the plain version has, in a block of its own.
  struct Crossing {
    Instruction *instruction = nullptr;
    Effect effect = Effect::Unknown;
    /// The abi::Keep bits.
    unsigned keep = 0;
    /// Where checked code goes on if data is held afterwards. Null if it is
    /// not, or if the function returns at once.
    BasicBlock *resume = nullptr;
  };

  template <typename T>
  T *inChecked(T *value) {
    Value *copy = value ? mapping.lookup(value) : nullptr;
    return copy ? cast<T>(copy) : value;
  }

  /// The two versions share the function's variables.
  void isolateEntry() {
    BasicBlock &entry = function.getEntryBlock();
    const DataLayout &layout = function.getDataLayout();
    SmallVector<AllocaInst *> variables;
    for (Instruction &instruction : instructions(function))
      if (auto *variable = dyn_cast<AllocaInst>(&instruction);
          variable && variable->isStaticAlloca())
        variables.push_back(variable);
      else if (variable)
        hasDynamicStack = true;
    for (AllocaInst *variable : variables)
      if (mayBeHeld(*variable) &&
          none_of(variable->users(), IsaPred<LifetimeIntrinsic>))
        stackObjects.emplace_back(variable, variable->getAllocationSize(layout)
                                                .value_or(TypeSize::getZero())
                                                .getKnownMinValue());
    for (Argument &parameter : function.args())
      if (parameter.hasByValAttr())
        stackObjects.emplace_back(
            &parameter, parameter.getPassPointeeByValueCopySize(layout));
    start = entry.splitBasicBlock(entry.begin());
    for (AllocaInst *variable : variables)
      variable->moveBefore(entry.getTerminator()->getIterator());
    if (hasDynamicStack)
      frame = IRBuilder<>(entry.getTerminator()).CreateStackSave();
  }

  void isolateCrossings() {
    SmallVector<Crossing> found;
    for (Instruction &instruction : instructions(function))
      if (const Effect effect = selection.effectOf(instruction);
          effect >= Effect::Open)
        found.push_back({&instruction, effect});
    for (Crossing &crossing : found) {
      Instruction *instruction = crossing.instruction;
      const bool isTail = isFollowedByReturn(*instruction) &&
                          (cast<CallInst>(instruction)->isTailCall() ||
                           (stackObjects.empty() && !hasDynamicStack));
      BasicBlock *block =
          instruction->getParent()->splitBasicBlock(instruction);
      BasicBlock *next = nullptr;
      if (auto *invoke = dyn_cast<InvokeInst>(instruction)) {
        next = BasicBlock::Create(function.getContext(), "", &function,
                                  invoke->getNormalDest());
        BranchInst::Create(invoke->getNormalDest(), next);
        invoke->getNormalDest()->replacePhiUsesWith(block, next);
        invoke->setNormalDest(next);
      } else if (!isTail) {
        next = block->splitBasicBlock(instruction->getNextNode());
      }
      // A block for the test, so that the one after it can be copied whole.
      crossing.keep =
          next ? selection.keptDuring(*instruction, crossing.effect) : 0;
      if (crossing.keep)
        crossing.resume = next->splitBasicBlock(next->begin());
      crossings[block] = crossing;
    }
    analyses.invalidate(function, PreservedAnalyses::none());
    LoopInfo &loops = analyses.getResult<LoopAnalysis>(function);
    for (Loop *loop : loops.getLoopsInPreorder())
      if (!loop->getLoopPreheader() && !loop->getHeader()->isEHPad())
        InsertPreheaderForLoop(
            loop, &analyses.getResult<DominatorTreeAnalysis>(function), &loops,
            nullptr, false);
  }

  void findCheckedBlocks() {
    checked.insert(start);
    for (const Crossing &crossing : make_second_range(crossings))
      if (crossing.resume)
        checked.insert(crossing.resume);
    for (std::size_t next = 0; next < checked.size(); ++next)
      for (BasicBlock *successor : successors(checked[next]))
        if (!successor->isEHPad() && !crossings.contains(successor))
          checked.insert(successor);
  }

  void cloneBlocks() {
    LLVMContext &context = function.getContext();
    for (const Crossing &crossing : make_second_range(crossings))
      if (BasicBlock *block = crossing.instruction->getParent();
          checked.contains(block->getSinglePredecessor())) {
        BasicBlock *leave = BasicBlock::Create(context, "leave", &function);
        BranchInst::Create(block, leave);
        mapping[block] = leave;
      }
    SmallVector<BasicBlock *> copies;
    for (BasicBlock *block : checked) {
      copies.push_back(CloneBasicBlock(block, mapping, ".checked", &function));
      mapping[block] = copies.back();
      for (PHINode &phi : copies.back()->phis())
        phi.removeIncomingValueIf(
            [&](unsigned index) {
              return !checked.contains(phi.getIncomingBlock(index));
            },
            false);
      for (Instruction &instruction : *block)
        if (!instruction.getType()->isVoidTy())
          duplicated.push_back(&instruction);
    }
    remapInstructionsInBlocks(copies, mapping);
    for (auto [block, copy] : zip(checked, copies)) {
      if (auto *invoke = dyn_cast<InvokeInst>(block->getTerminator()))
        for (PHINode &phi : invoke->getUnwindDest()->phis())
          phi.addIncoming(inChecked(phi.getIncomingValueForBlock(block)), copy);
      if (isa<ReturnInst, ResumeInst>(copy->getTerminator()))
        exits.push_back(copy->getTerminator());
    }
  }

  void branchIfHolding(BasicBlock *target) {
    Instruction *branch = target->getSinglePredecessor()->getTerminator();
    HookBuilder builder(branch);
    // Held data is the rule in a function with loops, but rare in any other.
    builder.CreateCondBr(
        builder.holds(), inChecked(target), target,
        MDBuilder(function.getContext()).createBranchWeights(1, 8));
    branch->eraseFromParent();
  }

  void connectEntry() {
    HookBuilder builder(function.getEntryBlock().getTerminator());
    if (!isEntry) {
      mayKeep = builder.getTrue();
      function.getEntryBlock().getTerminator()->setSuccessor(0,
                                                             inChecked(start));
      return;
    }
    mayKeep = builder.takeToken(
        builder.declareEntry(selection.reaches.lookup(&function)));
    branchIfHolding(start);
  }

  bool isSurelyInstrumented(const Instruction &call) const {
    Function *callee = calleeOf(call);
    return isLaunch(call) ||
           (selection.entries.contains(callee) &&
            callee->isStrongDefinitionForLinker() && callee->isDSOLocal());
  }

  void endFrame(HookBuilder &builder) {
    if (hasDynamicStack)
      builder.forgetStack(frame);
    for (const auto &[object, size] : stackObjects)
      builder.forget(object, size);
  }

  /// `leave` is the way in from checked code, if there is one.
  void connect(const Crossing &crossing, BasicBlock *leave) {
    Instruction *instruction = crossing.instruction;
    Value *target = crossing.effect == Effect::Open
                        ? cast<CallBase>(instruction)->getCalledOperand()
                        : nullptr;
    if (target) {
      // The callee of a tail call returns to our caller, so it inherits the
      // token.
      HookBuilder builder(instruction);
      builder.setToken(crossing.resume
                           ? target
                           : builder.CreateSelect(
                                 mayKeep, target,
                                 ConstantPointerNull::get(builder.getPtrTy())));
    }
    if (crossing.resume)
      branchIfHolding(crossing.resume);
    if (auto *invoke = dyn_cast<InvokeInst>(instruction);
        invoke && crossing.resume)
      pads.insert(invoke->getUnwindDest());
    if (!leave)
      return;
    HookBuilder builder(leave->getTerminator());
    builder.SetCurrentDebugLocation(instruction->getDebugLoc());
    if (!target)
      return builder.release(crossing.keep);
    for (const Touch &touch : touchesOf(*instruction))
      emit({leave->getTerminator(), touch.pointer, touch.pointer, 0, 0,
            touch.size, touch.how, nullptr});
    if (!crossing.resume)
      endFrame(builder);
    if (!isSurelyInstrumented(*instruction))
      builder.prepare(inChecked(target), crossing.keep);
    // A callee that launches nothing would return to our caller with data held.
    if (!crossing.resume && !isLaunch(*instruction) &&
        !(isSurelyInstrumented(*instruction) &&
          selection.mayLaunch(*calleeOf(*instruction)))) {
      builder.branchOn(builder.CreateNot(mayKeep));
      builder.release();
    }
  }

  void emit(const Check &check) {
    SmallVector<AllocaInst *> none;
    emit(check, none);
  }

  void emit(Check check, SmallVectorImpl<AllocaInst *> &caches) {
    for (Value **value : {&check.low, &check.high, &check.size, &check.count,
                          &check.repeats, &check.stride})
      *value = inChecked(*value);
    check.cachedFrom = inChecked(check.cachedFrom);
    HookBuilder(inChecked(check.before)).check(check, caches);
  }

  void rewriteCall(CallBase &call, Effect effect) {
    if (effect == Effect::Clock)
      HookBuilder(&call).wait();
    if (call.getIntrinsicID() == Intrinsic::stackrestore)
      HookBuilder(&call).forgetStack(call.getArgOperand(0));
    if (effect == Effect::Signal)
      HookBuilder(&call).synchronize(/*stores=*/true);
    if (effect == Effect::Free)
      HookBuilder(&call).free(call.getArgOperand(0));
    if (const auto known = describeLibraryCall(call); known && known->stream)
      HookBuilder(&call).useStream(known->stream);
    if ((effect == Effect::Known || effect == Effect::Free) &&
        mayAllocate(call))
      HookBuilder::shield(call);
    if (effect == Effect::Visible) {
      call.setCalledFunction(selection.copyOf(*calleeOf(call)));
      dropMemoryPromises(call);
    }
    // Such a call keeps data held, but code that catches does not expect it.
    const Function *callee = calleeOf(call);
    if (auto *invoke = dyn_cast<InvokeInst>(&call))
      pads.insert(invoke->getUnwindDest());
    else if (effect == Effect::Known && !call.doesNotThrow() &&
             !function.doesNotThrow() && callee &&
             callee->getName().starts_with("_Z"))
      changeToInvokeAndSplitBasicBlock(cast<CallInst>(&call), cleanupPad());
  }

  BasicBlock *cleanupPad() {
    if (cleanup)
      return cleanup;
    IRBuilder<> builder(cleanup = BasicBlock::Create(function.getContext(),
                                                     "release", &function));
    if (!function.hasPersonalityFn())
      function.setPersonalityFn(
          cast<Constant>(function.getParent()
                             ->getOrInsertFunction(
                                 "__gxx_personality_v0",
                                 FunctionType::get(builder.getInt32Ty(), true))
                             .getCallee()));
    LandingPadInst *pad = builder.CreateLandingPad(
        StructType::get(builder.getPtrTy(), builder.getInt32Ty()), 0);
    pad->setCleanup(true);
    builder.CreateResume(pad);
    pads.insert(cleanup);
    return cleanup;
  }

  void guardExits() {
    for (Instruction *exit : exits) {
      HookBuilder builder(exit);
      endFrame(builder);
      // What a function that cannot launch holds, its caller held too.
      if (isa<ReturnInst>(exit) && (!isEntry || !selection.mayLaunch(function)))
        continue;
      if (isa<ReturnInst>(exit))
        builder.branchOn(builder.CreateNot(mayKeep));
      builder.release();
    }
    // An exception may have left a private block on the device.
    if (selection.owners.contains(&function))
      for (BasicBlock &block : function)
        if (block.isLandingPad())
          pads.insert(&block);
    for (BasicBlock *pad : pads)
      HookBuilder(&*pad->getFirstInsertionPt()).recover();
  }

  /// A value may now come from either version.
  void repairDominance() {
    SSAUpdater updater;
    for (Instruction *original : duplicated) {
      SmallVector<Use *> uses;
      for (Instruction *version : {original, inChecked(original)})
        for (Use &use : version->uses())
          if (auto *user = cast<Instruction>(use.getUser());
              isa<PHINode>(user) || user->getParent() != version->getParent())
            uses.push_back(&use);
      if (uses.empty())
        continue;
      updater.Initialize(original->getType(), "");
      for (Instruction *version : {original, inChecked(original)})
        updater.AddAvailableValue(version->getParent(), version);
      for (Use *use : uses)
        updater.RewriteUse(*use);
    }
  }

  Function &function;
  Selection &selection;
  FunctionAnalysisManager &analyses;
  const bool isEntry;
  BasicBlock *start = nullptr;
  MapVector<const BasicBlock *, Crossing> crossings;
  /// The plain blocks that have a checked version.
  Blocks checked;
  ValueToValueMapTy mapping;
  SmallVector<Instruction *> duplicated;
  SmallVector<Instruction *> exits;
  Blocks pads;
  BasicBlock *cleanup = nullptr;
  /// Objects that end with the call, and have no marker for it.
  SmallVector<std::pair<Value *, std::uint64_t>> stackObjects;
  bool hasDynamicStack = false;
  /// Where the stack stood before any of that was allocated.
  Value *frame = nullptr;
  /// Whether the caller can take data that is still held.
  Value *mayKeep = nullptr;
};

} // namespace

void addCheckedVersion(Function &function, Selection &selection,
                       FunctionAnalysisManager &analyses) {
  Versioner(function, selection, analyses).run();
}

} // namespace tornado::residency
