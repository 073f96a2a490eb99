#include "Checks.h"
#include "tornado/Residency/Residency.h"

#include "llvm/Analysis/CaptureTracking.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;

namespace tornado::residency {
namespace {

/// Accesses this close share a check, and so may move the bytes between them.
constexpr std::int64_t nearby = 256;

/// With a longer stride, a loop's whole range is mostly bytes that it skips.
constexpr std::int64_t maxStride = 1024;

constexpr std::uint64_t maxTable = 4096;

/// No loop that finishes is longer, and its range cannot wrap around.
constexpr std::uint64_t maxIterations = std::uint64_t{1} << 48;

class Planner {
public:
  Planner(Function &function, FunctionAnalysisManager &analyses,
          function_ref<bool(const Instruction &)> disturbs)
      : function(function), analyses(analyses),
        loops(analyses.getResult<LoopAnalysis>(function)), disturbs(disturbs) {}

  void plan(BasicBlock &block) {
    std::size_t firstMergeable = checks.size();
    Loop *loop = loops.getLoopFor(&block);
    for (Instruction &instruction : block) {
      for (const Touch &touch : touchesOf(instruction))
        if (needsCheck(touch) && !hoist(touch, loop))
          add(instruction, touch, loop, firstMergeable);
      if (isa<CallBase>(instruction) && !isa<IntrinsicInst>(instruction))
        firstMergeable = checks.size();
    }
  }

  SmallVector<Check> finish() && {
    if (sweeps.empty())
      return std::move(checks);
    SCEVExpander expander(evolution(), "held", /*PreserveLCSSA=*/false);
    for (const Sweep &sweep : sweeps) {
      Instruction *before = sweep.loop->getLoopPreheader()->getTerminator();
      checks.push_back({before,
                        expander.expandCodeFor(sweep.low, nullptr, before),
                        expander.expandCodeFor(sweep.high, nullptr, before),
                        sweep.begin, sweep.end, nullptr, sweep.how,
                        cacheStart(sweep.loop->getParentLoop())});
    }
    return std::move(checks);
  }

private:
  /// All that an access covers in one run of a loop.
  struct Sweep {
    Loop *loop;
    const SCEV *low;
    const SCEV *high;
    std::int64_t begin;
    std::int64_t end;
    abi::Touch how;
  };

  ScalarEvolution &evolution() {
    return analyses.getResult<ScalarEvolutionAnalysis>(function);
  }

  bool needsCheck(const Touch &touch) {
    const Value *object = getUnderlyingObject(touch.pointer);
    if (touch.pointer->getType()->getPointerAddressSpace() != 0)
      return false;
    if (const auto *global = dyn_cast<GlobalVariable>(object))
      return !global->isConstant();
    const auto *variable = dyn_cast<AllocaInst>(object);
    if (!variable)
      return !isa<ConstantPointerNull>(object);
    const auto [entry, isNew] = held.try_emplace(variable);
    if (isNew)
      entry->second = mayBeHeld(*variable);
    return entry->second;
  }

  bool isQuiet(Loop *loop) {
    if (!loop || !loop->getLoopPreheader())
      return false;
    const auto [entry, isNew] = quiet.try_emplace(loop);
    if (isNew)
      entry->second = none_of(loop->blocks(), [&](BasicBlock *block) {
        return any_of(*block, disturbs);
      });
    return entry->second;
  }

  Instruction *cacheStart(Loop *loop) {
    Instruction *start = nullptr;
    for (; isQuiet(loop); loop = loop->getParentLoop())
      start = loop->getLoopPreheader()->getTerminator();
    return start;
  }

  static bool keepsContents(abi::Touch how) {
    return how == abi::Touch::Read || how == abi::Touch::Update;
  }

  /// The last iteration's number, or more.
  const SCEV *lastIteration(Loop *loop, Type *type) {
    ScalarEvolution &scalars = evolution();
    for (BasicBlock *exiting : {loop->getLoopLatch(), loop->getHeader()}) {
      const SCEV *count = exiting && loop->isLoopExiting(exiting)
                              ? scalars.getExitCount(loop, exiting)
                              : scalars.getCouldNotCompute();
      if (!isa<SCEVCouldNotCompute>(count) &&
          scalars.getTypeSizeInBits(count->getType()) <= 64)
        return scalars.getUMinExpr(scalars.getNoopOrZeroExtend(count, type),
                                   scalars.getConstant(type, maxIterations));
    }
    return nullptr;
  }

  /// The least and the greatest value of an address in a loop, or nulls. A row
  /// may take any stride, since it is mostly as long as that.
  std::pair<const SCEV *, const SCEV *> boundsOf(const SCEV *address,
                                                 Loop *loop, bool isRow) {
    ScalarEvolution &scalars = evolution();
    if (scalars.isLoopInvariant(address, loop))
      return {address, address};
    const auto *linear = dyn_cast<SCEVAddRecExpr>(address);
    if (linear && linear->getLoop() == loop && linear->isAffine()) {
      const SCEV *step = linear->getStepRecurrence(scalars),
                 *first = linear->getStart();
      const auto *stride = dyn_cast<SCEVConstant>(step);
      const SCEV *last =
          isRow || (stride && stride->getAPInt().abs().ule(maxStride))
              ? lastIteration(loop, step->getType())
              : nullptr;
      if (last) {
        const SCEV *zero = scalars.getZero(step->getType());
        return {scalars.getAddExpr(
                    first,
                    scalars.getMulExpr(scalars.getSMinExpr(step, zero), last)),
                scalars.getAddExpr(
                    first,
                    scalars.getMulExpr(scalars.getSMaxExpr(step, zero), last))};
      }
    }
    // A small table, such as a histogram.
    const SCEV *base = scalars.getPointerBase(address);
    const ConstantRange offsets =
        scalars.getSignedRange(scalars.removePointerBase(address));
    if (!scalars.isLoopInvariant(base, loop) ||
        offsets.isSizeLargerThan(maxTable) || offsets.isSignWrappedSet())
      return {};
    return {
        scalars.getAddExpr(base, scalars.getConstant(offsets.getSignedMin())),
        scalars.getAddExpr(base, scalars.getConstant(offsets.getSignedMax()))};
  }

  bool hoist(const Touch &touch, Loop *loop) {
    const auto *size = dyn_cast<ConstantInt>(touch.size);
    if (!size || !keepsContents(touch.how))
      return false;
    const SCEV *low = nullptr, *high = nullptr;
    Loop *around = loop;
    for (loop = nullptr; isQuiet(around);
         loop = std::exchange(around, around->getParentLoop())) {
      const SCEV *address = evolution().getSCEV(touch.pointer);
      const SCEV *lower =
          boundsOf(loop ? low : address, around, low != high).first;
      const SCEV *upper =
          boundsOf(loop ? high : address, around, low != high).second;
      const SCEVExpander expander(evolution(), "held");
      const Instruction *before = around->getLoopPreheader()->getTerminator();
      if (!lower || !upper || !expander.isSafeToExpandAt(lower, before) ||
          !expander.isSafeToExpandAt(upper, before))
        break;
      low = lower;
      high = upper;
    }
    if (!loop)
      return false;
    ScalarEvolution &scalars = evolution();
    for (Sweep &other : sweeps) {
      if (other.loop != loop || other.how != touch.how)
        continue;
      const std::optional<APInt> shift =
          scalars.computeConstantDifference(low, other.low);
      if (shift && shift->abs().ule(nearby) &&
          shift == scalars.computeConstantDifference(high, other.high)) {
        other.begin = std::min(other.begin, shift->getSExtValue());
        other.end =
            std::max(other.end, shift->getSExtValue() + size->getSExtValue());
        return true;
      }
    }
    sweeps.push_back({loop, low, high, 0, size->getSExtValue(), touch.how});
    return true;
  }

  void add(Instruction &access, const Touch &touch, Loop *loop,
           std::size_t firstMergeable) {
    Instruction *cachedFrom =
        keepsContents(touch.how) ? cacheStart(loop) : nullptr;
    const auto *size = dyn_cast<ConstantInt>(touch.size);
    if (!size || !keepsContents(touch.how)) {
      checks.push_back({&access, touch.pointer, touch.pointer, 0, 0, touch.size,
                        touch.how, cachedFrom});
      return;
    }
    std::int64_t begin = 0;
    Value *base = GetPointerBaseWithConstantOffset(touch.pointer, begin,
                                                   access.getDataLayout());
    const std::int64_t end = begin + size->getSExtValue();
    for (Check &other : drop_begin(checks, firstMergeable))
      if (other.low == base && !other.size && other.how >= touch.how &&
          std::max(end, other.end) - std::min(begin, other.begin) <= nearby) {
        other.begin = std::min(other.begin, begin);
        other.end = std::max(other.end, end);
        return;
      }
    checks.push_back(
        {&access, base, base, begin, end, nullptr, touch.how, cachedFrom});
  }

  Function &function;
  FunctionAnalysisManager &analyses;
  LoopInfo &loops;
  function_ref<bool(const Instruction &)> disturbs;
  DenseMap<const AllocaInst *, bool> held;
  DenseMap<Loop *, bool> quiet;
  SmallVector<Sweep> sweeps;
  SmallVector<Check> checks;
};

} // namespace

bool mayBeHeld(const AllocaInst &variable) {
  return !variable.getFunction()->hasFnAttribute(generatedAttr) &&
         PointerMayBeCaptured(&variable, /*ReturnCaptures=*/true);
}

SmallVector<Check>
planChecks(const Blocks &blocks, FunctionAnalysisManager &analyses,
           function_ref<bool(const Instruction &)> disturbs) {
  Planner planner(*blocks.front()->getParent(), analyses, disturbs);
  for (BasicBlock *block : blocks)
    planner.plan(*block);
  return std::move(planner).finish();
}

} // namespace tornado::residency
