#include "BulkWrites.h"
#include "Hooks.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;

namespace tornado::residency {

/// Empty if the block does anything else, or its values are used after it.
static SmallVector<StoreInst *> onlyStoresOf(BasicBlock &body) {
  SmallVector<StoreInst *> stores;
  for (Instruction &instruction : body)
    if (auto *store = dyn_cast<StoreInst>(&instruction);
        store && store->isSimple() && store->getPointerAddressSpace() == 0)
      stores.push_back(store);
    else if (instruction.mayReadOrWriteMemory() ||
             instruction.mayHaveSideEffects() ||
             any_of(instruction.users(), [&](const User *user) {
               return cast<Instruction>(user)->getParent() != &body;
             }))
      return {};
  return stores;
}

static Value *elementOf(StoreInst *store) {
  Value *value = store->getValueOperand();
  Value *element =
      value->getType()->isVectorTy() ? getSplatValue(value) : value;
  return element && !value->getType()->isScalableTy() &&
                 is_contained({8U, 16U, 32U, 64U},
                              element->getType()->getScalarSizeInBits())
             ? element
             : nullptr;
}

static std::optional<FillLoop>
matchFill(Loop &loop, ArrayRef<StoreInst *> stores, ScalarEvolution &scalars) {
  Value *element = elementOf(stores.front());
  const auto *first = dyn_cast<SCEVAddRecExpr>(
      scalars.getSCEV(stores.front()->getPointerOperand()));
  const SCEV *repeats = scalars.getBackedgeTakenCount(&loop);
  if (!element || !loop.isLoopInvariant(element) || !first ||
      first->getLoop() != &loop || isa<SCEVCouldNotCompute>(repeats) ||
      scalars.getTypeSizeInBits(repeats->getType()) > 64)
    return std::nullopt;
  std::uint64_t covered = 0;
  for (StoreInst *store : stores) {
    const std::optional<APInt> distance = scalars.computeConstantDifference(
        scalars.getSCEV(store->getPointerOperand()), first);
    if (elementOf(store) != element || !distance || *distance != covered)
      return std::nullopt;
    covered += store->getDataLayout().getTypeStoreSize(getLoadStoreType(store));
  }
  Type *wide = Type::getInt64Ty(element->getContext());
  const SCEV *step = scalars.getConstant(wide, covered);
  const SCEV *size = scalars.getMulExpr(
      step, scalars.getAddExpr(scalars.getNoopOrZeroExtend(repeats, wide),
                               scalars.getOne(wide)));
  SCEVExpander expander(scalars, "filled", /*PreserveLCSSA=*/false);
  Instruction *before = loop.getLoopPreheader()->getTerminator();
  if (first->getStepRecurrence(scalars) != step ||
      !expander.isSafeToExpandAt(first->getStart(), before) ||
      !expander.isSafeToExpandAt(size, before))
    return std::nullopt;
  return FillLoop{loop.getHeader(),
                  expander.expandCodeFor(first->getStart(), nullptr, before),
                  expander.expandCodeFor(size, nullptr, before), element};
}

SmallVector<FillLoop> findFillLoops(const Blocks &blocks,
                                    FunctionAnalysisManager &analyses) {
  Function &function = *blocks.front()->getParent();
  SmallVector<FillLoop> found;
  for (Loop *loop :
       analyses.getResult<LoopAnalysis>(function).getLoopsInPreorder()) {
    if (loop->getNumBlocks() != 1 ||
        !blocks.contains(loop->getLoopPreheader()) || !loop->getExitBlock())
      continue;
    if (const auto stores = onlyStoresOf(*loop->getHeader()); !stores.empty())
      if (const auto fill =
              matchFill(*loop, stores,
                        analyses.getResult<ScalarEvolutionAnalysis>(function)))
        found.push_back(*fill);
  }
  return found;
}

void offerToRuntime(const FillLoop &loop) {
  auto isOutside = [&](const BasicBlock *block) { return block != loop.body; };
  BasicBlock *before = *find_if(predecessors(loop.body), isOutside),
             *exit = *find_if(successors(loop.body), isOutside);
  BasicBlock *entry = before->splitBasicBlock(before->getTerminator());
  Instruction *jump = before->getTerminator();
  HookBuilder builder(jump);
  builder.SetCurrentDebugLocation(loop.body->getTerminator()->getDebugLoc());
  Value *isDone = builder.fill(loop.start, loop.size, loop.element);
  builder.CreateCondBr(isDone, exit, entry);
  for (PHINode &phi : exit->phis())
    phi.addIncoming(phi.getIncomingValueForBlock(loop.body), jump->getParent());
  jump->eraseFromParent();
}

void offerToRuntime(MemIntrinsic &call) {
  const auto *length = dyn_cast<ConstantInt>(call.getLength());
  auto *copy = dyn_cast<MemTransferInst>(&call);
  if ((length && length->getZExtValue() < abi::leastBulkWrite) ||
      call.getDestAddressSpace() != 0 ||
      (copy ? copy->getSourceAddressSpace() != 0 : !isa<MemSetInst>(call)))
    return;
  HookBuilder builder(&call);
  Value *isDone = copy ? builder.copy(call.getRawDest(), copy->getRawSource(),
                                      call.getLength())
                       : builder.fill(call.getRawDest(), call.getLength(),
                                      cast<MemSetInst>(call).getValue());
  call.moveBefore(SplitBlockAndInsertIfThen(builder.CreateNot(isDone),
                                            call.getIterator(), false)
                      ->getIterator());
}

} // namespace tornado::residency
