#include "Checks.h"
#include "AddressBounds.h"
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

  bool hoist(const Touch &touch, Loop *loop) {
    const auto *size = dyn_cast<ConstantInt>(touch.size);
    if (!size || touch.count || !keepsContents(touch.how))
      return false;
    const SCEV *low = nullptr, *high = nullptr;
    Loop *around = loop;
    for (loop = nullptr; isQuiet(around);
         loop = std::exchange(around, around->getParentLoop())) {
      const SCEV *address = evolution().getSCEV(touch.pointer);
      const SCEV *lower =
          boundsOf(evolution(), loop ? low : address, around, low != high)
              .first;
      const SCEV *upper =
          boundsOf(evolution(), loop ? high : address, around, low != high)
              .second;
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
    if (!size || touch.count || !keepsContents(touch.how)) {
      checks.push_back({&access, touch.pointer, touch.pointer, 0, 0, touch.size,
                        touch.how, cachedFrom, touch.count});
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
