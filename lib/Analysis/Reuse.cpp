#include "tornado/Analysis/Reuse.h"

#include "tornado/Dialect/Elements.h"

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

static scf::ForOp nextLoop(scf::ForOp loop, Operation *nest) {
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

static bool isBusy(Operation &op) {
  return hasEffect(&op) || holds<scf::ForOp, scf::WhileOp>(&op);
}

Block &coreOf(NestOp nest) {
  Block *block = nest.getBody();
  while (llvm::count_if(*block, isBusy) == 1) {
    auto branch = dyn_cast<scf::IfOp>(*llvm::find_if(*block, isBusy));
    if (!branch || branch.getNumResults() ||
        llvm::any_of(branch.getElseRegion().getOps(), isBusy))
      break;
    block = branch.thenBlock();
  }
  return *block;
}

/// The arrays that some values are loaded from, or may be.
static DenseSet<Array> arraysBehind(ValueSet needed, Operation *nest) {
  DenseSet<Array> arrays;
  for (std::size_t next = 0; next < needed.size(); ++next) {
    if (isa<BufferType>(needed[next].getType()))
      arrays.insert(arrayOf(needed[next]));
    if (Operation *source = needed[next].getDefiningOp();
        source && nest->isAncestor(source))
      source->walk(
          [&](Operation *op) { needed.insert_range(op->getOperands()); });
  }
  return arrays;
}

std::optional<ReductionLoops>
findReductionLoops(const AccessAnalysis &analysis) {
  Operation *nest = analysis.scope;
  Block &core = coreOf(cast<NestOp>(nest));
  const auto first = llvm::find_if(
      core, [](Operation &op) { return isBusy(op) && !isa<StoreOp>(op); });
  auto loop = first == core.end() ? nullptr : dyn_cast<scf::ForOp>(*first);
  // Beyond the edge of a tile, the loop runs with made-up running values.
  if (!loop || !countOf(loop) || hasEffect(loop) || loop.getNumResults() == 0 ||
      !llvm::all_of(loop.getRegionIterArgs(),
                    [&](Value value) { return mayBeAnything(value, loop); }))
    return std::nullopt;

  ValueSet used;
  used.insert(countOf(loop));
  for (const Literal guard : guardsOf(loop, nest))
    used.insert(guard.condition);
  loop.getBody()->walk(
      [&](Operation *op) { used.insert_range(op->getOperands()); });
  const DenseSet<Array> read = arraysBehind(used, nest),
                        initial = arraysBehind(
                            ValueSet(llvm::from_range, loop.getInitArgs()),
                            nest);
  for (Operation *access : accessesIn(nest)) {
    const Array array = arrayOf(bufferOf(access));
    if (isa<StoreOp>(access) &&
        (read.contains(array) ||
         (initial.contains(array) && mayPrecede(access, loop, nest))))
      return std::nullopt;
  }

  ReductionLoops found{{loop}};
  if (isInvariant(countOf(loop), nest))
    while ((loop = nextLoop(loop, nest)))
      found.loops.push_back(loop);
  return found;
}

bool TileDomain::isBand(unsigned counter) const {
  auto has = [&](int sign) {
    return llvm::any_of(
        llvm::concat<const LinearForm>(points, steps),
        [&](const LinearForm &form) { return form.stride(counter) == sign; });
  };
  return has(1) && has(-1);
}

std::optional<TileDomain>
findTileDomain(Domain &domain, const ReductionLoops &loops, TileAxes axes) {
  scf::ForOp loop = loops.inner();
  const unsigned step = domain.numberOf(loop.getInductionVar());
  auto variesWith = [&](Value value, unsigned counter) {
    return counter != noAxis &&
           backwardSlice(value, domain.scope)
               .contains(domain.linearizer.counters[counter].value);
  };
  auto add = [&](Literal literal, Operation *at, Constraints &constraints) {
    const std::optional<Constraints> own = domain.constraintsOf(literal, at);
    if (own)
      constraints.append(*own);
    return own && llvm::all_of(*own, [&](const LinearForm &form) {
             return form.isAffine() &&
                    llvm::all_of(
                        ArrayRef({axes.x, axes.y, step}), [&](unsigned c) {
                          return std::abs(form.stride(c).constantTerm()) <= 1;
                        });
           });
  };

  TileDomain found;
  SmallVector<Literal> literals;
  for (const Literal guard : guardsOf(loops.outer(), domain.scope))
    addImplied(guard, literals);
  for (const Literal literal : literals)
    if ((variesWith(literal.condition, axes.x) ||
         variesWith(literal.condition, axes.y)) &&
        !add(literal, loops.outer(), found.points))
      return std::nullopt;

  auto branch = loop.getYieldedValues().front().getDefiningOp<scf::IfOp>();
  if (!branch || branch->getParentOp() != loop ||
      !llvm::equal(branch.getResults(), loop.getYieldedValues()) ||
      !llvm::equal(branch.elseYield().getOperands(), loop.getRegionIterArgs()))
    return found;
  literals.clear();
  addImplied({branch.getCondition(), true}, literals);
  if (llvm::all_of(
          literals,
          [&](Literal one) { return add(one, branch, found.steps); }) &&
      llvm::all_of(found.steps, [&](const LinearForm &form) {
        return form.strides.contains(step);
      }))
    found.stepGuard = branch;
  else
    found.steps.clear();
  return found;
}

namespace {

/// Which counters a value of a step depends on.
struct Dependence {
  bool onX = false, onY = false, onStep = false;
  /// It needs the running values, or control flow.
  bool isOpaque = false;
  bool loads = false;

  bool isShared(TileAxes axes) const {
    return !isOpaque && !(onX && (onY || axes.y == noAxis));
  }
};

Dependence dependenceOf(Value value, NestOp nest, scf::ForOp loop,
                        TileAxes axes) {
  const ValueSet slice = backwardSlice(value, nest);
  Dependence found{slice.contains(nest.getBody()->getArgument(axes.x)),
                   axes.y != noAxis &&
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

std::optional<SharedOperands> operandsOver(const AccessAnalysis &analysis,
                                           const ReductionLoops &loops,
                                           TileAxes axes) {
  auto nest = cast<NestOp>(analysis.scope);
  scf::ForOp loop = loops.inner();
  Domain domain(nest);
  const std::optional<TileDomain> part = findTileDomain(domain, loops, axes);
  if (!part)
    return std::nullopt;
  scf::IfOp guard = part->stepGuard;
  SharedOperands found{axes};
  found.isMasked = guard || loop->getParentOp() != nest;
  ValueSet needed(llvm::from_range, guard ? guard.thenYield().getOperands()
                                          : loop.getYieldedValues());
  for (std::size_t next = 0; next < needed.size(); ++next) {
    Operation *op = needed[next].getDefiningOp();
    if (!op || !loop->isProperAncestor(op) ||
        (op->getParentOp() != loop && op->getParentOp() != guard))
      continue;
    const Dependence on = dependenceOf(needed[next], nest, loop, axes);
    // In a band, no one corner of a tile is in the nest whenever any point is.
    if (on.isShared(axes) && on.onStep && on.loads &&
        needed[next].getType().isIntOrFloat() &&
        !needed[next].getType().isInteger(1) &&
        (on.onX || on.onY || axes.y == noAxis ||
         (!part->isBand(axes.x) && !part->isBand(axes.y)))) {
      found.operands.push_back({needed[next],
                                on.onX   ? 0
                                : on.onY ? 1
                                         : -1,
                                runsAlong(needed[next], analysis, loop)});
      continue;
    }
    op->walk([&](Operation *inner) {
      found.work += isa<LibmOp, arith::DivFOp>(inner) ? 16 : 1;
      needed.insert_range(inner->getOperands());
    });
  }
  return found.operands.empty() ? std::nullopt : std::optional(found);
}

} // namespace

std::optional<SharedOperands> findSharedOperands(const AccessAnalysis &analysis,
                                                 const ReductionLoops &loops,
                                                 ArrayRef<int> order) {
  const unsigned x = order[0];
  for (const unsigned y : order.drop_front()) {
    std::optional<SharedOperands> found = operandsOver(analysis, loops, {x, y});
    auto has = [&](int side) {
      return llvm::is_contained(
          llvm::map_range(found->operands,
                          [](const auto &operand) { return operand.side; }),
          side);
    };
    if (found && has(0) && has(1))
      return found;
  }
  return operandsOver(analysis, loops, {x});
}

namespace {

/// Tests whether values stay the same when a dimension gains what a counter of
/// the reduction loops loses.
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
    return (analysis.variesWith(access.offset, step) ||
            analysis.variesWith(access.buffer, step)) &&
           keeps(access.offset) && keeps(access.buffer) &&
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

std::optional<SlidingLoads> findSlidingLoads(AccessAnalysis &analysis,
                                             const ReductionLoops &loops,
                                             ArrayRef<int> order) {
  if (loops.outer()->getParentOp() != analysis.scope)
    return std::nullopt;
  SlidingLoads window{
      {static_cast<unsigned>(order[0]), order.size() > 1 ? order[1] : noAxis}};
  SmallVector<const Access *> inputs;
  for (const Access &access : analysis.accesses)
    if (access.op->getParentOfType<scf::ForOp>() == loops.inner() &&
        !access.op->getParentOfType<scf::WhileOp>() &&
        mayBeAnything(access.op->getResult(0), loops.inner()))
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
  window.directionX = pair(window.axes.x, loops.inner());
  if (!window.directionX)
    return std::nullopt;
  if (window.axes.y != noAxis && loops.loops.size() > 1)
    window.directionY = pair(window.axes.y, loops.loops.end()[-2]);
  for (const Access *access : inputs)
    window.values.push_back(afterConversions(access->op->getResult(0)));
  return window;
}

std::optional<CrossedLoads> findCrossedLoads(const AccessAnalysis &analysis,
                                             ArrayRef<int> order) {
  for (const unsigned y : order.drop_front()) {
    CrossedLoads found{{static_cast<unsigned>(order[0]), y}};
    for (const Access &access : analysis.accesses)
      if (access.op->getParentOp() == analysis.scope &&
          access.hasUnitStride(y) && !analysis.writes(access.buffer) &&
          llvm::none_of(backwardSlice(access.op->getOperands(), analysis.scope),
                        [&](Value value) {
                          auto load = value.getDefiningOp<LoadOp>();
                          return load && analysis.writes(load.getBuffer());
                        }) &&
          std::abs(access.linear->form.stride(order[0]).constant().value_or(
              128)) >= 128)
        found.values.push_back(access.op->getResult(0));
    if (!found.values.empty())
      return found;
  }
  return std::nullopt;
}

} // namespace tornado
