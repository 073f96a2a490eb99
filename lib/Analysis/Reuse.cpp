#include "tornado/Analysis/Reuse.h"

using namespace mlir;

namespace tornado {

/// Whether any value in place of this one could do no harm inside the loop.
static bool mayBeAnything(Value value, scf::ForOp loop) {
  const ForwardSlice slice(value, loop);
  return llvm::all_of(slice.operations, [&](Operation *op) {
    auto inner = dyn_cast<scf::ForOp>(op);
    return inner ? !slice.values.contains(inner.getUpperBound())
                 : isHarmless(op) || isa<scf::YieldOp, scf::IfOp>(op);
  });
}

static scf::ForOp nextInSweep(scf::ForOp loop, Operation *nest) {
  auto inner = loop.getYieldedValues().front().getDefiningOp<scf::ForOp>();
  const bool passesOn =
      inner && inner->getParentOp() == loop &&
      isInvariant(inner.getUpperBound(), nest) &&
      llvm::equal(inner.getResults(), loop.getYieldedValues()) &&
      llvm::equal(inner.getInitArgs(), loop.getRegionIterArgs()) &&
      llvm::all_of(loop.getRegionIterArgs(),
                   [](Value value) { return value.hasOneUse(); });
  return passesOn ? inner : nullptr;
}

std::optional<Sweep> findSweep(const AccessAnalysis &analysis) {
  Block &body = cast<NestOp>(analysis.scope).getRegion().front();
  const auto first = llvm::find_if(body, [](Operation &op) {
    return hasEffect(&op) || holds<scf::ForOp, scf::WhileOp>(&op);
  });
  auto loop = first == body.end() ? nullptr : dyn_cast<scf::ForOp>(*first);
  if (!loop || hasEffect(loop) || loop.getNumResults() == 0 ||
      !isInvariant(loop.getUpperBound(), analysis.scope))
    return std::nullopt;
  // Beyond the edge of a tile, lanes run the loop with made-up running values.
  if (!llvm::all_of(loop.getRegionIterArgs(),
                    [&](Value value) { return mayBeAnything(value, loop); }))
    return std::nullopt;
  SmallVector<Value> used;
  loop.getBody()->walk(
      [&](Operation *op) { llvm::append_range(used, op->getOperands()); });
  llvm::erase_if(used, [](Value value) { return !value.getDefiningOp(); });
  ValueSet needed(llvm::from_range, used);
  for (std::size_t next = 0; next < needed.size(); ++next)
    if (Operation *source = needed[next].getDefiningOp();
        source && analysis.scope->isAncestor(source))
      source->walk(
          [&](Operation *op) { needed.insert_range(op->getOperands()); });
  if (llvm::any_of(needed, [&](Value value) { return analysis.writes(value); }))
    return std::nullopt;

  Sweep sweep;
  for (; loop; loop = nextInSweep(loop, analysis.scope))
    sweep.loops.push_back(loop);
  return sweep;
}

namespace {

/// Which counters a value of the sweep depends on.
struct Dependence {
  bool onX = false, onY = false, onStep = false;
  /// It needs the running values, or control flow.
  bool isOpaque = false;
  bool loads = false;

  bool isShared(TileAxes axes) const {
    return !isOpaque && !(onX && (onY || axes.y == abi::none));
  }
};

Dependence dependenceOf(Value value, NestOp nest, scf::ForOp loop,
                        TileAxes axes) {
  const ValueSet slice = backwardSlice(value, nest);
  Dependence found{slice.contains(nest.getBody()->getArgument(axes.x)),
                   axes.y != abi::none &&
                       slice.contains(nest.getBody()->getArgument(axes.y)),
                   slice.contains(loop.getInductionVar())};
  for (const Value part : slice) {
    found.loads |= part.getDefiningOp<LoadOp>() != nullptr;
    found.isOpaque |= llvm::is_contained(loop.getRegionIterArgs(), part) ||
                      (part.getDefiningOp() &&
                       holds<scf::ForOp, scf::WhileOp>(part.getDefiningOp()));
  }
  return found;
}

bool runsAlong(Value value, const AccessAnalysis &analysis, scf::ForOp loop) {
  const ValueSet slice = backwardSlice(value, analysis.scope);
  const unsigned step =
      analysis.linearizer.counterNumber(loop.getInductionVar()).value_or(0);
  return llvm::none_of(analysis.accesses, [&](const Access &access) {
    if (!isa<LoadOp>(access.op) || !slice.contains(access.op->getResult(0)) ||
        !access.linear)
      return false;
    const auto stride = access.linear->form.stride(step).constant();
    return !stride || std::abs(*stride) > 4 * access.width();
  });
}

Contraction contractionOver(const AccessAnalysis &analysis, scf::ForOp loop,
                            TileAxes axes) {
  using Side = Contraction::Side;
  auto nest = cast<NestOp>(analysis.scope);
  Contraction found{axes};
  ValueSet needed(llvm::from_range, loop.getYieldedValues());
  for (std::size_t next = 0; next < needed.size(); ++next) {
    Operation *op = needed[next].getDefiningOp();
    if (!op || op->getBlock() != loop.getBody())
      continue;
    const Dependence on = dependenceOf(needed[next], nest, loop, axes);
    if (on.isShared(axes) && on.onStep && on.loads &&
        !needed[next].getType().isInteger(1)) {
      found.operands.push_back({needed[next],
                                on.onX   ? Side::X
                                : on.onY ? Side::Y
                                         : Side::Neither,
                                runsAlong(needed[next], analysis, loop)});
      continue;
    }
    op->walk([&](Operation *part) {
      found.work += isa<LibmOp, arith::DivFOp>(part) ? 16 : 1;
      needed.insert_range(part->getOperands());
    });
  }
  return found;
}

} // namespace

std::optional<Contraction> findContraction(const AccessAnalysis &analysis,
                                           const Sweep &sweep,
                                           ArrayRef<unsigned> order) {
  using Side = Contraction::Side;
  for (const unsigned y : order.drop_front()) {
    Contraction found = contractionOver(analysis, sweep.inner(), {order[0], y});
    auto has = [&](Side side) {
      return llvm::any_of(found.operands, [&](const auto &operand) {
        return operand.side == side;
      });
    };
    if (has(Side::X) && has(Side::Y))
      return found;
  }
  Contraction found =
      contractionOver(analysis, sweep.inner(), {order[0], abi::none});
  return found.operands.empty() ? std::nullopt : std::optional(found);
}

namespace {

/// Tests whether values stay the same when a dimension gains what a counter of
/// the sweep loses.
struct Slide {
  AccessAnalysis &analysis;
  unsigned dimension, step;
  int direction;
  std::map<void *, bool> known;

  bool keeps(const LinearForm &form) const {
    return form.stride(dimension) * direction == form.stride(step);
  }

  bool keeps(Value value) {
    if (isInvariant(value, analysis.scope))
      return true;
    if (const auto found = known.find(value.getAsOpaquePointer());
        found != known.end())
      return found->second;
    bool result = false;
    Operation *op = value.getDefiningOp();
    if (const auto linear = analysis.linearizer.linearize(value);
        linear && (!linear->mayWrap ||
                   llvm::all_of(linear->noWraps, [&](const NoWrap &part) {
                     return keeps(part.form);
                   })))
      result = keeps(linear->form);
    else if (op && op->getNumRegions() == 0)
      result = llvm::all_of(op->getOperands(),
                            [&](Value operand) { return keeps(operand); });
    return known[value.getAsOpaquePointer()] = result;
  }

  /// Whether a load's address and guards do, and it moves along the dimension.
  bool slides(const Access &access) {
    return analysis.variesWith(access.offset, step) && keeps(access.offset) &&
           llvm::all_of(access.guards,
                        [&](Literal guard) { return keeps(guard.condition); });
  }
};

Value afterConversions(Value value) {
  while (value.hasOneUse() &&
         value.user_begin()->getBlock() == value.getParentBlock() &&
         isa<arith::ExtFOp, arith::SIToFPOp, arith::UIToFPOp, arith::ExtSIOp,
             arith::ExtUIOp>(*value.user_begin()) &&
         byteWidth(value.user_begin()->getResult(0).getType()) <= 4)
    value = value.user_begin()->getResult(0);
  return value;
}

} // namespace

std::optional<Window> findWindow(AccessAnalysis &analysis, const Sweep &sweep,
                                 ArrayRef<unsigned> order) {
  Window window{{order[0], order.size() > 1 ? order[1] : abi::none}};
  SmallVector<const Access *> inputs;
  for (const Access &access : analysis.accesses)
    if (access.op->getParentOfType<scf::ForOp>() == sweep.inner() &&
        !access.op->getParentOfType<scf::WhileOp>() &&
        mayBeAnything(access.op->getResult(0), sweep.inner()))
      inputs.push_back(&access);
  // Keeps the inputs that slide one way, if any do.
  auto pair = [&](unsigned dimension, scf::ForOp loop) {
    for (const int direction : {1, -1}) {
      Slide slide{
          analysis, dimension,
          analysis.linearizer.counterNumber(loop.getInductionVar()).value_or(0),
          direction};
      SmallVector<const Access *> sliding = inputs;
      llvm::erase_if(sliding, [&](const Access *access) {
        return !slide.slides(*access);
      });
      if (!sliding.empty()) {
        inputs = std::move(sliding);
        return direction;
      }
    }
    return 0;
  };
  window.directionX = pair(window.axes.x, sweep.inner());
  if (!window.directionX)
    return std::nullopt;
  if (window.axes.y != abi::none && sweep.loops.size() > 1)
    window.directionY = pair(window.axes.y, sweep.loops.end()[-2]);
  for (const Access *access : inputs)
    window.inputs.push_back(
        {cast<LoadOp>(access->op), afterConversions(access->op->getResult(0))});
  return window;
}

std::optional<Transposition> findTransposition(const AccessAnalysis &analysis,
                                               ArrayRef<unsigned> order) {
  for (const unsigned y : order.drop_front()) {
    Transposition found{{order[0], y}};
    for (const Access &access : analysis.accesses)
      if (access.op->getParentOp() == analysis.scope &&
          access.hasUnitStride(y) && !analysis.writes(access.buffer) &&
          std::abs(access.linear->form.stride(order[0]).constant().value_or(
              128)) >= 128)
        found.loads.push_back(cast<LoadOp>(access.op));
    if (!found.loads.empty())
      return found;
  }
  return std::nullopt;
}

} // namespace tornado
