#include "LongValues.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace tornado::residency {
namespace {

/// With fewer, a function's values all stay in registers.
constexpr unsigned manyCrossings = 48;
/// A value that lives across so many calls is mostly spilled in any case.
constexpr unsigned longLife = 4;

class Spiller {
public:
  Spiller(Function &function, const LoopInfo &loops,
          function_ref<bool(const BasicBlock *)> isCrossing)
      : function(function), loops(loops), isCrossing(isCrossing) {
    for (const BasicBlock *block : ReversePostOrderTraversal(&function)) {
      ranks[block] = crossings += isCrossing(block);
      for (Loop *loop = loops.getLoopFor(block); loop;
           loop = loop->getParentLoop())
        lastRanks[loop] = crossings;
    }
  }

  void run() {
    if (crossings < manyCrossings)
      return;
    SmallVector<Instruction *> values;
    for (Instruction &value : instructions(function))
      if (!value.isTerminator() && !value.getParent()->isEntryBlock() &&
          !isa<AllocaInst>(value) && value.getType()->isSized())
        values.push_back(&value);
    for (Instruction *value : values)
      spill(*value);
  }

private:
  void spill(Instruction &value) {
    AllocaInst *slot = nullptr;
    DenseMap<Instruction *, Value *> reloads;
    for (Use *use :
         map_to_vector(value.uses(), [](Use &each) { return &each; })) {
      Instruction *before = placeOfReload(*use, value);
      if (!before)
        continue;
      if (!slot) {
        slot = IRBuilder<>(&function.getEntryBlock().front())
                   .CreateAlloca(value.getType());
        IRBuilder<>(&**value.getInsertionPointAfterDef())
            .CreateStore(&value, slot);
      }
      Value *&reload = reloads[before];
      reload = reload ? reload
                      : IRBuilder<>(before).CreateLoad(value.getType(), slot);
      use->set(reload);
    }
  }

  /// Null for a use that is near. A loop with no crossing reloads nothing.
  Instruction *placeOfReload(Use &use, const Instruction &value) const {
    auto *before = cast<Instruction>(use.getUser());
    if (auto *phi = dyn_cast<PHINode>(before))
      before = phi->getIncomingBlock(use)->getTerminator();
    // Only one version has a crossing, though both use its operands.
    if (isCrossing(before->getParent()) && !isa<PHINode>(use.getUser()))
      before = before->getParent()->getSinglePredecessor()->getTerminator();
    unsigned end = ranks.lookup(before->getParent());
    for (Loop *loop = loops.getLoopFor(before->getParent());
         loop && !loop->contains(&value); loop = loop->getParentLoop()) {
      end = lastRanks.lookup(loop);
      if (end == ranks.lookup(loop->getHeader()) && loop->getLoopPreheader())
        before = loop->getLoopPreheader()->getTerminator();
    }
    return end >= ranks.lookup(value.getParent()) + longLife &&
                   !before->isEHPad()
               ? before
               : nullptr;
  }

  Function &function;
  const LoopInfo &loops;
  function_ref<bool(const BasicBlock *)> isCrossing;
  unsigned crossings = 0;
  /// How many crossings come before a block's end, and before a loop's.
  DenseMap<const BasicBlock *, unsigned> ranks;
  DenseMap<const Loop *, unsigned> lastRanks;
};

} // namespace

void spillLongValues(Function &function, const LoopInfo &loops,
                     function_ref<bool(const BasicBlock *)> isCrossing) {
  Spiller(function, loops, isCrossing).run();
}

} // namespace tornado::residency
