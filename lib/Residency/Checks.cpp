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
      auto expand = [&](const SCEV *value) {
        return value ? expander.expandCodeFor(value, nullptr, before) : nullptr;
      };
      checks.push_back({before, expand(sweep.low), expand(sweep.high),
                        sweep.begin, sweep.end, nullptr, sweep.how,
                        cacheStart(sweep.loop->getParentLoop()), nullptr,
                        expand(sweep.repeats), expand(sweep.stride)});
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
    /// See Check.
    const SCEV *repeats = nullptr, *stride = nullptr;
  };

  ScalarEvolution &evolution() {
    return analyses.getResult<ScalarEvolutionAnalysis>(function);
  }

  bool needsCheck(const Touch &touch) {
    const Value *object = getUnderlyingObject(touch.pointer);
    if (touch.pointer->getType()->getPointerAddressSpace() != 0)
      return false;
    // Stubs read the runtime's own thread-locals.
    if (const auto *own = dyn_cast<IntrinsicInst>(object);
        own && own->getIntrinsicID() == Intrinsic::threadlocal_address)
      object = own->getArgOperand(0);
    if (const auto *global = dyn_cast<GlobalVariable>(object))
      return !global->isConstant() &&
             !(global->isThreadLocal() &&
               global->getName().starts_with("tornado_"));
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

  /// What it covers in the next loop around. Long steps leave gaps, which one
  /// loop can keep apart.
  std::optional<Sweep> widen(Sweep sweep, Loop *around) {
    ScalarEvolution &scalars = evolution();
    auto bound = [&](bool isRow) {
      const SCEV *low = boundsOf(scalars, sweep.low, around, isRow).first,
                 *high = boundsOf(scalars, sweep.high, around, isRow).second;
      if (low && high)
        std::tie(sweep.low, sweep.high) = std::pair(low, high);
      return low && high;
    };
    sweep.loop = around;
    if ((!sweep.stride || (scalars.isLoopInvariant(sweep.stride, around) &&
                           scalars.isLoopInvariant(sweep.repeats, around))) &&
        bound(/*isRow=*/false))
      return sweep;
    const Steps low = stepsOf(scalars, sweep.low, around),
                high = stepsOf(scalars, sweep.high, around);
    if (!sweep.stride && low.first && low.stride == high.stride)
      return Sweep{around,    low.first, high.first, sweep.begin,
                   sweep.end, sweep.how, low.last,   low.stride};
    if (sweep.low == sweep.high)
      return std::nullopt;
    // A row is mostly as long as its stride.
    if (const SCEV *stride = std::exchange(sweep.stride, nullptr)) {
      const SCEV *zero = scalars.getZero(stride->getType()),
                 *repeats = std::exchange(sweep.repeats, nullptr);
      sweep.low = scalars.getAddExpr(
          sweep.low,
          scalars.getMulExpr(scalars.getSMinExpr(stride, zero), repeats));
      sweep.high = scalars.getAddExpr(
          sweep.high,
          scalars.getMulExpr(scalars.getSMaxExpr(stride, zero), repeats));
    }
    return bound(/*isRow=*/true) ? std::optional(sweep) : std::nullopt;
  }

  bool canExpand(const Sweep &sweep) {
    const SCEVExpander expander(evolution(), "held");
    return all_of(
        std::array{sweep.low, sweep.high, sweep.repeats, sweep.stride},
        [&](const SCEV *value) {
          return !value ||
                 expander.isSafeToExpandAt(
                     value, sweep.loop->getLoopPreheader()->getTerminator());
        });
  }

  bool hoist(const Touch &touch, Loop *loop) {
    const auto *size = dyn_cast<ConstantInt>(touch.size);
    if (!size || touch.count || !keepsContents(touch.how) || !isQuiet(loop))
      return false;
    ScalarEvolution &scalars = evolution();
    const SCEV *address = scalars.getSCEV(touch.pointer);
    Sweep sweep{nullptr, address, address, 0, size->getSExtValue(), touch.how};
    for (; isQuiet(loop); loop = loop->getParentLoop()) {
      const std::optional<Sweep> wider = widen(sweep, loop);
      if (!wider || !canExpand(*wider))
        break;
      sweep = *wider;
    }
    if (!sweep.loop)
      return false;
    for (Sweep &other : sweeps) {
      if (other.loop != sweep.loop || other.how != sweep.how ||
          other.stride != sweep.stride || other.repeats != sweep.repeats)
        continue;
      const std::optional<APInt> shift =
          scalars.computeConstantDifference(sweep.low, other.low);
      if (shift && shift->abs().ule(nearby) &&
          shift == scalars.computeConstantDifference(sweep.high, other.high)) {
        other.begin = std::min(other.begin, shift->getSExtValue());
        other.end = std::max(other.end, shift->getSExtValue() + sweep.end);
        return true;
      }
    }
    sweeps.push_back(sweep);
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
